// Package safe keeps a panic in one session from crashing the daemon and all other sessions.
package safe

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Call returns f's error. If f panics, it logs the stack to the default logger and returns the panic as an error.
func Call(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			slog.Error("panic", "stack", string(debug.Stack())) // not the value, which may hold a secret
			err = fmt.Errorf("internal error in cdmcp-mux: %v. Please report it, with the stack from cdmcp-mux tail", value)
		}
	}()
	return f()
}

// Do is Call for a function without a result.
func Do(f func()) error { return Call(func() error { f(); return nil }) }

// Func wraps a callback that will run in its own goroutine, such as a timer's.
func Func(f func()) func() { return func() { _ = Do(f) } }

// Go runs f in a new goroutine.
func Go(f func()) { go Func(f)() }
