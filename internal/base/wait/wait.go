// Package wait has the select statements that recur.
package wait

import (
	"context"
	"iter"
	"time"
)

// For returns once the channel delivers or is closed, or with the cause if ctx ends first.
func For[T any](ctx context.Context, ready <-chan T) error {
	select {
	case <-ready:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Sleep returns after the duration, or with the cause if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error { return For(ctx, time.After(d)) }

// Each yields the channel's values until ctx ends.
func Each[T any](ctx context.Context, from <-chan T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for more := true; more; {
			select {
			case value := <-from:
				more = yield(value)
			case <-ctx.Done():
				return
			}
		}
	}
}

// Offer sends the value unless that would block.
func Offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// IsClosed is for a channel on which nothing is sent.
func IsClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
