package tab

import (
	"context"
	"errors"
	"runtime"
	"strings"

	"github.com/chromedp/cdproto/input"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/keys"
)

const errForeignClipboard = Obstacle("this session has not copied what is on the clipboard, which all sessions share. Copy it again, or use fill")

// Press presses a key with its modifiers, on whatever has the focus.
func (t *Tab) Press(ctx context.Context, chord keys.Chord) (*Outcome, error) {
	if chord.Pastes() && !t.currentSettings().Clipboard.IsOurs() {
		return nil, errForeignClipboard
	}
	return t.act(ctx, func(ctx context.Context, a *action) error {
		if _, err := a.findFocus(ctx, false); err != nil {
			return err
		}
		return t.SendKeys(ctx, chord)
	})
}

// Type types text key by key into whatever has the focus, then presses the submit key if there is one.
func (t *Tab) Type(ctx context.Context, text string, submit *keys.Chord) (*Outcome, error) {
	if submit != nil && submit.Pastes() && !t.currentSettings().Clipboard.IsOurs() {
		return nil, errForeignClipboard
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	secret := false
	outcome, err := t.act(ctx, func(ctx context.Context, a *action) error {
		doc, err := a.findFocus(ctx, true)
		if err != nil {
			return err
		}
		if submit == nil && !strings.ContainsAny(text, "\n\t") { // Enter and Tab may legitimately empty the field
			isolatedworld.Start[struct{}](doc.world, "expectTyped", text).Drop()
		}
		mayHaveMoved := true
		for _, r := range text {
			if mayHaveMoved && !secret {
				secret = t.focusHoldsSecret(ctx)
			}
			mayHaveMoved = r == '\t' || r == '\n'
			// Wait for each key: input has priority over the page's other tasks, and the page must react to one key before the next.
			if err := t.SendKeys(ctx, keys.ForRune(r)); err != nil {
				return err
			}
		}
		if submit == nil {
			return nil
		}
		return t.SendKeys(ctx, *submit)
	})
	if err == nil {
		outcome.Secret = secret
	}
	return outcome, err
}

// focusHoldsSecret reports whether the focus is in a password field. It returns true on any error.
func (t *Tab) focusHoldsSecret(ctx context.Context) bool {
	for f := t.main; ; {
		doc, err := t.document(ctx, f)
		if err == nil {
			f, err = t.childFrame(ctx, doc, "focusedFrame")
		}
		if err != nil {
			return true
		}
		if f == nil {
			secret, err := isolatedworld.Call[bool](ctx, doc.world, "focusHoldsSecret")
			return secret || err != nil
		}
	}
}

// findFocus follows the focus down through frames, and starts watching the focused document.
func (a *action) findFocus(ctx context.Context, forText bool) (*document, error) {
	t := a.tab
	for f := t.main; ; {
		var doc *document
		inFrame, err := inDocument(ctx, t, f, func(current *document) (bool, error) {
			doc = current
			return step[bool](ctx, doc, "planKeys", forText)
		})
		if err != nil {
			return nil, err
		}
		if !inFrame {
			a.watch(doc)
			return doc, nil
		}
		if f, err = t.childFrame(ctx, doc, "focusedFrame"); err != nil {
			return nil, err
		}
		if f == nil {
			return nil, Obstacle("the focus is in a frame that has no document. Click a field first")
		}
	}
}

// SendKeys dispatches a chord's key events. Unlike Press, it needs no turn and does not wait for effects.
func (t *Tab) SendKeys(ctx context.Context, chord keys.Chord) error {
	var replies []cdp.Pending
	for _, event := range chord.Events() {
		replies = append(replies, cdp.Start(t.session, input.DispatchKeyEvent, event))
	}
	return cdp.All(ctx, replies...)
}

// Fill replaces a field's value, and reads it back after the page's handlers have run.
func (t *Tab) Fill(ctx context.Context, uid, value string) (*Outcome, error) {
	e, err := t.element(uid)
	if err != nil {
		return nil, err
	}
	outcome, err := t.act(ctx, func(ctx context.Context, a *action) error {
		if err := t.requireFrameUncovered(ctx, e); err != nil {
			return err
		}
		plan, err := step[struct {
			Step  string `json:"step"`
			Point Point  `json:"point"`
		}](ctx, e.doc, "planFill", map[string]any{"id": e.id, "value": value})
		if err != nil {
			return err
		}
		a.watch(e.doc)
		switch plan.Step {
		case "click":
			at, err := t.toViewport(ctx, e.doc, plan.Point)
			if err != nil {
				return err
			}
			return t.click(ctx, at, 1)
		case "selectAllAndType":
			return t.rewrite(ctx, e.doc, value)
		case "type":
			return t.replaceSelection(ctx, value)
		default:
			return nil
		}
	})
	if err == nil && outcome.Intercepted != "" {
		return nil, Obstacle("the field is covered by " + outcome.Intercepted + " once the pointer is on it. Close or move that first")
	}
	return outcome, err
}

// requireFrameUncovered checks that no ancestor document covers the field, which its own document cannot detect.
func (t *Tab) requireFrameUncovered(ctx context.Context, e element) error {
	if e.doc.frame == t.main {
		return nil
	}
	at, err := step[Point](ctx, e.doc, "dropPoint", e.id)
	if _, own := errors.AsType[Obstacle](err); own { // planFill reports this obstacle, or works around it
		return nil
	}
	if err != nil {
		return err
	}
	return t.throughFrames(ctx, e.doc, "pointThroughFrame", &at, func(outer placeInParent) { at = outer.Point })
}

// Reread returns the current value of a filled field, or nil if the field has gone or the page does not answer.
func (t *Tab) Reread(ctx context.Context, uid string) *Field {
	e, err := t.element(uid)
	if err != nil {
		return nil
	}
	ctx, stop := t.WhileRunning(ctx)
	defer stop()
	field, _ := isolatedworld.Call[*Field](ctx, e.doc.world, "rereadField", e.id)
	return field
}

// rewrite replaces an editor's text. It selects all by keyboard, since an editor's model holds more than its DOM shows.
// It then waits a frame, for the editor to notice the selection.
func (t *Tab) rewrite(ctx context.Context, doc *document, text string) error {
	selectAll, toEnd := "Control+a", "Control+End"
	if runtime.GOOS == "darwin" {
		selectAll, toEnd = "Meta+a", "Meta+ArrowDown"
	}
	err := t.pressNamed(ctx, selectAll)
	if err == nil {
		_, err = isolatedworld.Call[struct{}](ctx, doc.world, "nextFrame")
	}
	if err == nil {
		err = t.replaceSelection(ctx, text)
	}
	if err == nil && strings.Contains(text, "\n") { // Chrome miscounts paragraphs, and leaves the caret short of the end
		err = t.pressNamed(ctx, toEnd)
	}
	return err
}

func (t *Tab) pressNamed(ctx context.Context, combination string) error {
	chord, err := keys.Parse(combination)
	if err != nil {
		return err
	}
	return t.SendKeys(ctx, chord)
}

// replaceSelection inserts text at once, as an on-screen keyboard does, between a key down and a key up for widgets that listen for keys.
func (t *Tab) replaceSelection(ctx context.Context, text string) error {
	if text == "" {
		return t.SendKeys(ctx, keys.ForRune('\b'))
	}
	const composing = 229
	press := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeRawKeyDown, Key: "Unidentified", WindowsVirtualKeyCode: composing}
	release := press
	release.Type = input.DispatchKeyEventTypeKeyUp
	return cdp.All(ctx,
		cdp.Start(t.session, input.DispatchKeyEvent, press),
		cdp.Start(t.session, input.InsertText, input.InsertTextParams{Text: text}),
		cdp.Start(t.session, input.DispatchKeyEvent, release))
}
