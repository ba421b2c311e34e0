package tab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/snapshot"
)

// PeekSnapshot captures the whole page for internal use: the next diff still starts from the agent's last snapshot.
func (t *Tab) PeekSnapshot(ctx context.Context) (*snapshot.Node, error) {
	root, err := (&snapshotWalk{tab: t}).frame(ctx, t.main)
	if err == nil {
		t.snapshots.taken, t.snapshots.peeked, t.snapshots.outdated = true, root, false
	}
	return root, err
}

// InvalidateSnapshot records that the page may have changed since its last capture.
func (t *Tab) InvalidateSnapshot() { t.snapshots.outdated = true }

// Locate makes sure that a uid is on the element that shows what its snapshot did, which may be a new one after a redraw.
// It is the inverse of Find, and returns the element's current role and name, or nil if it has no snapshot line.
func (t *Tab) Locate(ctx context.Context, uid string) (*snapshot.Target, error) {
	e, err := t.element(uid)
	if err != nil {
		return nil, nil //nolint:nilerr // whatever uses the uid reports this, after its arguments have passed the policy
	}
	name, err := isolatedworld.Call[*string](ctx, e.doc.world, "nameIfUnchanged", e.id)
	if isolatedworld.Gone(err) {
		return nil, errDocumentGone
	}
	if err != nil {
		return nil, err
	}
	// Reuse the last capture, unless the element's index among equally named elements may have changed.
	known := t.snapshots.peeked
	if known == nil && !t.snapshots.verbose {
		known = t.snapshots.whole
	}
	if known != nil && name != nil {
		if target, ok := snapshot.TargetOf(known, e.doc.uid(e.id)); ok && target.Name == *name && (target.Nth == 0 || !t.snapshots.outdated) {
			return &target, nil
		}
	}
	root, err := t.PeekSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	if target, ok := snapshot.TargetOf(root, e.doc.uid(e.id)); ok {
		return &target, nil
	}
	return nil, explainLoss(ctx, e)
}

// lostLine is a line that the page no longer shows, with those that have its role and name.
type lostLine struct {
	Role       string `json:"role"`
	Name       string `json:"name"`
	Count      int    `json:"count"`
	Candidates []struct {
		ID      int    `json:"id"`
		Subject string `json:"subject"`
	} `json:"candidates"`
}

// explainLoss returns nil for an element that is still in the page, though without a line.
func explainLoss(ctx context.Context, e element) error {
	lost, err := isolatedworld.Call[*lostLine](ctx, e.doc.world, "lostLine", e.id)
	if err != nil || lost == nil {
		return err
	}
	const cause = "the element has been removed from the page, or now shows something else. "
	if lost.Count == 0 {
		return Obstacle(cause + "Take a new snapshot")
	}
	var candidates []string
	for _, candidate := range lost.Candidates {
		line := fmt.Sprint("e", e.doc.uid(candidate.ID))
		if candidate.Subject != "" {
			line += " in " + snapshot.Quote(candidate.Subject)
		}
		candidates = append(candidates, line)
	}
	if more := lost.Count - len(candidates); more > 0 {
		candidates = append(candidates, fmt.Sprintf("and %d more", more))
	}
	like := snapshot.Target{Role: cmp.Or(lost.Role, "text"), Name: lost.Name}
	return Obstacle(fmt.Sprintf("%sNow %s is %s. Use one of these if it is the one you mean, or take a new snapshot", cause, like, strings.Join(candidates, ", ")))
}

// Shown returns an element's subtree, or nil if it has gone or is hidden.
func (t *Tab) Shown(ctx context.Context, uid string) (*snapshot.Node, error) {
	if number, _ := parseUID(uid); int64(number) > t.currentSettings().UIDs.Load() {
		_, err := t.element(uid)
		return nil, err
	}
	_, err := t.Locate(ctx, uid)
	e, errElement := t.element(uid)
	if _, isGone := errors.AsType[Obstacle](err); isGone || errElement != nil {
		return nil, nil //nolint:nilerr // the element, or its document, has gone
	}
	if err != nil {
		return nil, err
	}
	root, err := (&snapshotWalk{tab: t}).document(ctx, e.doc, e.id)
	if errors.Is(err, snapshot.ErrRemoved) || isolatedworld.Gone(err) || err == nil && root.IsHidden() {
		return nil, nil
	}
	return root, err
}
