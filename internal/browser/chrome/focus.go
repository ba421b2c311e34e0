package chrome

import (
	"context"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"cdmcp-mux/internal/browser/focus"
)

// focusPipe is a transport that notifies the focus keeper of commands that deliberately activate a window.
type focusPipe struct {
	chromedp.Transport
	keeper focus.Keeper
}

func (p *focusPipe) Write(ctx context.Context, command *cdproto.Message) error {
	if method := string(command.Method); method == page.BringToFront.Method || method == target.ActivateTarget.Method {
		p.keeper.Allow()
	}
	return p.Transport.Write(ctx, command)
}

// KeepFocus restores the desktop's focus whenever the browser steals it. It returns when the browser exits.
func (p *Process) KeepFocus() error { return p.pipe.keeper.Run(p.cmd.Env, p.PID(), p.exited) }
