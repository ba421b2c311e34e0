package oversight

import "sync"

// Watchers are notified of changes. A slow watcher sees several changes as one. The zero value is ready to use.
type Watchers struct{ all sync.Map } // of chan struct{}, as keys

// Watch delivers notifications until stop is called.
func (w *Watchers) Watch() (changes <-chan struct{}, stop func()) {
	watcher := make(chan struct{}, 1)
	w.all.Store(watcher, nil)
	return watcher, func() { w.all.Delete(watcher) }
}

// Notify never blocks.
func (w *Watchers) Notify() {
	for watcher := range w.all.Range {
		select {
		case watcher.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}
