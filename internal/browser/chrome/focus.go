package chrome

import (
	"context"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"cdmcp-mux/internal/browser/focus"
)

// keptPipe tells the keeper of the desktop's focus when the browser is asked to come to the front.
type keptPipe struct {
	chromedp.Transport
	keeper focus.Keeper
}

func (p *keptPipe) Write(ctx context.Context, command *cdproto.Message) error {
	if method := string(command.Method); method == page.BringToFront.Method || method == target.ActivateTarget.Method {
		p.keeper.Allow()
	}
	return p.Transport.Write(ctx, command)
}

// KeepFocus gives the desktop's focus back whenever the browser takes it unasked, until the browser has gone.
func (p *Process) KeepFocus() error { return p.pipe.keeper.Run(p.cmd.Env, p.PID(), p.exited) }
