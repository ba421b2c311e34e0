// Package progress lets any layer tell the caller what a long call is waiting for.
package progress

import "context"

type key struct{}

// To returns a context whose messages go to tell, which must not block for long.
func To(ctx context.Context, tell func(message string)) context.Context {
	return context.WithValue(ctx, key{}, tell)
}

// Say passes a message on, if anybody listens.
func Say(ctx context.Context, message string) {
	if tell, ok := ctx.Value(key{}).(func(string)); ok {
		tell(message)
	}
}
