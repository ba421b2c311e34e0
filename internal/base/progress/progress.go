// Package progress lets any layer report what a long call is waiting for.
package progress

import "context"

type key struct{}

// To returns a context whose progress messages go to report, which must not block for long.
func To(ctx context.Context, report func(message string)) context.Context {
	return context.WithValue(ctx, key{}, report)
}

// Say reports a progress message, if the context has a receiver.
func Say(ctx context.Context, message string) {
	if report, ok := ctx.Value(key{}).(func(string)); ok {
		report(message)
	}
}
