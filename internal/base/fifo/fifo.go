// Package fifo is a first-in, first-out lock. A caller takes its place in the queue first, and waits for it later.
package fifo

import (
	"context"
	"sync"
)

// Queue hands out turns. Its zero value is ready to use.
type Queue struct {
	mu   sync.Mutex
	last <-chan struct{} // closed when the newest turn is over
}

// Turn is one place in a Queue. It must be ended with Done, whether or not it was waited for.
type Turn struct {
	previous <-chan struct{}
	over     chan struct{}
	once     sync.Once
}

// Join takes the next place. It never blocks.
func (q *Queue) Join() *Turn {
	q.mu.Lock()
	defer q.mu.Unlock()
	turn := &Turn{previous: q.last, over: make(chan struct{})}
	q.last = turn.over
	return turn
}

// Do joins the queue and runs f when its turn comes. It returns an error instead if ctx ends first.
func (q *Queue) Do(ctx context.Context, f func() error) error {
	turn := q.Join()
	defer turn.Done()
	if err := turn.Wait(ctx); err != nil {
		return err
	}
	return f()
}

// Wait returns once every earlier turn is over.
func (t *Turn) Wait(ctx context.Context) error {
	if t.isNext() {
		return nil
	}
	select {
	case <-t.previous:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done ends the turn, and is idempotent. If the turn is abandoned early, later turns still wait for the earlier ones.
func (t *Turn) Done() {
	t.once.Do(func() {
		if t.isNext() {
			close(t.over)
			return
		}
		go func() {
			<-t.previous
			close(t.over)
		}()
	})
}

func (t *Turn) isNext() bool {
	select {
	case <-t.previous:
		return true
	default:
		return t.previous == nil
	}
}
