// Package progress lets any layer report what a long call is waiting for.
package progress

import "context"

type key struct{}

// WithReporter returns a context whose progress messages go to report, which must not block for long.
func WithReporter(ctx context.Context, report func(message string)) context.Context {
	return context.WithValue(ctx, key{}, report)
}

// Report reports a progress message, if the context has a receiver.
func Report(ctx context.Context, message string) {
	if report, ok := ctx.Value(key{}).(func(string)); ok {
		report(message)
	}
}
