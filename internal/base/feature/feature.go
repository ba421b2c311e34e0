// Package feature lets other packages keep state on a session or a tab without an import cycle.
package feature

import (
	"reflect"
	"sync"
)

// Set holds one value of each type. Its zero value is ready to use.
type Set struct{ byType sync.Map }

// Get returns the set's value of type T, which starts as T's zero value.
func Get[T any](s *Set) *T {
	value, _ := s.byType.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

// Close tears down every value that has a Close method. The set's owner calls it when it ends.
func (s *Set) Close() {
	for _, value := range s.byType.Range {
		if closer, ok := value.(interface{ Close() }); ok {
			closer.Close()
		}
	}
}
