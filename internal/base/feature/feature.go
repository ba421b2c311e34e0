// Package feature lets other packages keep state on a session or a tab without an import cycle.
package feature

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// Set holds one value of each type. Its zero value is ready to use.
type Set struct {
	byType sync.Map
	closed atomic.Bool
}

// Get returns the set's value of type T, which starts as T's zero value.
func Get[T any](s *Set) *T {
	value, known := s.byType.LoadOrStore(reflect.TypeFor[T](), new(T))
	if !known && s.closed.Load() { // too late for the owner's own call
		s.Close()
	}
	return value.(*T)
}

// Close tears down every value that has a Close method. The set's owner calls it when it ends. That method may be called more than once.
func (s *Set) Close() {
	s.closed.Store(true)
	for _, value := range s.byType.Range {
		if closer, ok := value.(interface{ Close() }); ok {
			closer.Close()
		}
	}
}
