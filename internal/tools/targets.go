package tools

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"cdmcp-mux/internal/base/remedy"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/snapshot"
)

// This file turns the targets in a call's arguments into uids. An argument with an element tag is a target:
//
//	element:"true"   is narrowed by the call's `within`
//	element:"field"  likewise, and prefers a field to other matches
//	element:"other"  is looked for in the whole page
//	element:"later"  is left for the tool to find

const (
	// targetTimeout is how long a target may take to appear.
	targetTimeout = 2 * time.Second
	// replayTimeout is that for a step of a script, whose recording had the user's pauses.
	replayTimeout = 5 * time.Second
	pollInterval  = 100 * time.Millisecond
)

// checkTarget refuses a malformed target.
func checkTarget(field, target string) error {
	if tab.IsUID(target) {
		return nil
	}
	if _, err := snapshot.ParseLocator(target); errors.Is(err, snapshot.ErrNotUID) {
		return remedy.UseUID.Errorf("%q %w", text.Cut(target, 100, "…"), err)
	} else if err != nil {
		return invalid(field, "%v", err)
	}
	return nil
}

// poll repeats a check until it is done or fails, or ctx ends. A snapshot at each change of the DOM would cost too much.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if err := wait.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// withRetry repeats a failed search, for at most the timeout, while its "again" result is true.
func withRetry(ctx context.Context, timeout time.Duration, search func() (again bool, err error)) error {
	deadline := time.Now().Add(timeout)
	return poll(ctx, func() (bool, error) {
		again, err := search()
		if err != nil && again && time.Now().Before(deadline) {
			return false, nil
		}
		return true, err
	})
}

// patience is how long the call waits for a target or a tab, given how long any call would.
func (c *call) patience(usual time.Duration) time.Duration {
	if c.shell != nil && c.shell.WaitForTarget {
		return replayTimeout
	}
	return usual
}

// find returns the uid of a target, which may take a moment to appear.
func (c *call) find(ctx context.Context, search tab.Search) (uid string, err error) {
	if tab.IsUID(search.Target) && search.Within == "" {
		return search.Target, nil
	}
	err = withRetry(ctx, c.patience(targetTimeout), func() (missing bool, err error) {
		uid, err = c.tab.Find(ctx, search)
		_, missing = errors.AsType[tab.NotFound](err)
		return missing, err
	})
	if _, missing := errors.AsType[tab.NotFound](err); missing && search == (tab.Search{Target: "main"}) && c.tool.Effect == ReadOnly && !slices.Contains(c.schema.Required, "uid") {
		c.header.add("The page has no main, so this is of the whole page.")
		return "", nil
	}
	return uid, err
}

// findElements replaces each target in the arguments by its uid. A form's fields are left to be found in their turn.
func (c *call) findElements(ctx context.Context, arguments map[string]any) (_ map[string]any, failure error) {
	c.within, _ = arguments["within"].(string)
	if _, isForm := arguments["elements"]; isForm {
		return arguments, c.checkSelectors(ctx, c.schema, arguments)
	}
	if c.within != "" && arguments["uid"] == nil && c.schema.Properties["uid"] != nil {
		arguments = maps.Clone(arguments)
		arguments["uid"] = ""
	}
	found := c.schema.mapStrings(arguments, func(field *Schema, value string) string {
		if field.element == "" || field.element == "within" || field.element == "later" || failure != nil || value == "" && c.within == "" {
			return value
		}
		search := tab.Search{Target: value, WantsField: field.element == "field"}
		if field.element != "other" {
			search.Within = c.within
		}
		value, failure = c.find(ctx, search)
		return value
	})
	return found.(map[string]any), failure
}

// checkSelectors has the call's page judge the CSS selectors in some arguments, before any of them is used.
func (c *call) checkSelectors(ctx context.Context, schema *Schema, arguments map[string]any) (failure error) {
	schema.mapStrings(arguments, func(field *Schema, value string) string {
		if locator, err := snapshot.ParseLocator(value); field.element != "" && err == nil && locator.CSS != "" {
			failure = cmp.Or(failure, c.tab.CheckSelector(ctx, locator.CSS))
		}
		return value
	})
	return failure
}

// hasTarget reports whether `within` has something to narrow.
func (s *Schema) hasTarget() bool {
	if s.Items != nil {
		return s.Items.hasTarget()
	}
	return s.element == "true" || s.element == "field" || slices.ContainsFunc(slices.Collect(maps.Values(s.Properties)), (*Schema).hasTarget)
}
