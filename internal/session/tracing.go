package session

import (
	"context"
	"fmt"
	"sync"
)

// traceLease records which session is tracing, since a browser records one trace at a time.
type traceLease struct {
	mu     sync.Mutex // guards the fields below
	holder *Session
	holds  int // a tool call and the trace that it starts each count once
}

// LeaseTracing keeps other sessions from tracing until release is called. It fails if another session is tracing.
func (s *Session) LeaseTracing(ctx context.Context) (release func(), err error) {
	if _, err := s.Contexts.Root(ctx); err != nil {
		return nil, err
	}
	lease := &s.Contexts.state.Load().tracing
	lease.mu.Lock()
	defer lease.mu.Unlock()
	if lease.holds > 0 && lease.holder != s {
		return nil, fmt.Errorf("session %s is recording a trace, and the browser records one at a time. "+
			"Try again when it has finished, or use another --profile", lease.holder.ID)
	}
	lease.holder = s
	lease.holds++
	return sync.OnceFunc(func() {
		lease.mu.Lock()
		defer lease.mu.Unlock()
		if lease.holds--; lease.holds == 0 {
			lease.holder = nil
		}
	}), nil
}
