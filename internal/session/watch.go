package session

import "sync"

// watchers are told that something has changed. One that is slow hears of several changes as one.
type watchers struct{ all sync.Map } // of chan struct{}, as keys

func (w *watchers) add() (changes <-chan struct{}, stop func()) {
	watcher := make(chan struct{}, 1)
	w.all.Store(watcher, nil)
	return watcher, func() { w.all.Delete(watcher) }
}

func (w *watchers) notify() {
	for watcher := range w.all.Range {
		select {
		case watcher.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}

// Watch tells of changes to the session's Oversight, its page table and the site rules, until stop is called.
func (s *Session) Watch() (changes <-chan struct{}, stop func()) { return s.watchers.add() }

// Watch is Session.Watch for every session, and for their coming and going.
func (h *Host) Watch() (changes <-chan struct{}, stop func()) { return h.watchers.add() }

func (s *Session) changed() {
	s.watchers.notify()
	s.host.watchers.notify()
}
