package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/tab/snapshot"
)

const handOffTimeout = 5 * time.Minute

var errHandOffTimeout = errors.New("the hand-off timed out")

func handOffTools() []*Tool {
	return []*Tool{
		{Name: "wait_for_human", Description: "Hand the page to the user, for a login or a CAPTCHA. Returns what changed once they are done.",
			Needs: needs(config.Navigation), page: lockOnly, timeout: ownTimeout, run: handle(waitForHuman)},
	}
}

type handOffArguments struct {
	Reason  string `json:"reason,omitempty" help:"What they should do"`
	Timeout int    `json:"timeout,omitempty" help:"ms; default 300000"`
}

func waitForHuman(ctx context.Context, c *call, args handOffArguments) error {
	before, url := c.tryCapture(ctx), c.tab.URL()
	timeout := timeoutOf(args.Timeout, handOffTimeout)
	waiting, cancel := context.WithTimeoutCause(ctx, timeout, errHandOffTimeout)
	defer cancel()
	how := fmt.Sprintf("They can act on the page and press Done in cdmcp-mux dashboard, or run cdmcp-mux resume %s", c.session.ID)
	progress.Report(ctx, "waiting for the user. "+how)

	waiting, stop := c.tab.Session().Bound(waiting)
	defer stop()
	err := c.session.Oversight.HandOff(waiting, c.page.ID, text.Cut(text.Line(args.Reason), 300, "…"))
	c.tab.InvalidateSnapshot()
	switch {
	case errors.Is(err, errHandOffTimeout):
		c.verdict = &verdictLine{kind: NeedsHuman, reason: fmt.Sprintf("the user was not done within %s. Tell them, and %s again. %s", timeout, c.waitForUser(), how)}
		return nil
	case errors.Is(err, cdp.ErrDetached):
		c.verdict = &verdictLine{kind: Uncertain, reason: "the page closed while the user had it"}
		return nil
	case err != nil:
		return err
	}
	c.header.add("The user is done.")
	ctx, cancel = context.WithTimeoutCause(ctx, time.Minute, errors.New("the page does not answer"))
	defer cancel()
	return c.reportHandOff(ctx, before, url)
}

func (c *call) waitForUser() string { return c.word("call wait_for_human", "run wait --human") }

// tryCapture returns nil if the page cannot be read now. That must not fail the hand-off, since the user may be needed to fix it.
func (c *call) tryCapture(ctx context.Context) *snapshot.Node {
	ctx, stop := c.whileResponsive(ctx, 3*time.Second)
	defer stop()
	root, _ := c.tab.PeekSnapshot(ctx)
	return root
}

func (c *call) reportHandOff(ctx context.Context, before *snapshot.Node, url string) error {
	c.verdict = &verdictLine{kind: Succeeded, reason: "the user is done, and the page has changed"}
	if err := c.tab.AwaitLoad(ctx); err != nil { // the user may press Done right after a click that navigates
		return err
	}
	if c.tab.URL() != url {
		c.navigatedTo = c.tab.URL()
	}
	if err := c.session.Policy.CheckSite(ctx, c.tab.URL()); err != nil {
		return err
	}
	switch after := c.tryCapture(ctx); {
	case after == nil:
		c.verdict = &verdictLine{kind: Uncertain, reason: "the user is done, and the page cannot be read now"}
	case before == nil || before.UID != after.UID:
		c.snapshotIfPossible(ctx)
	default:
		changes := snapshot.Diff(before, after, c.style())
		if len(changes) == 0 {
			c.verdict = &verdictLine{kind: Uncertain, reason: "the user is done, and the page reads as before"}
			break
		}
		c.body.add("## Changes")
		c.body.addVerbatim(changes...)
	}
	return nil
}
