package dashboard

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/tab"
)

const (
	// writeTimeout is how long a watcher may leave its socket full before it is dropped.
	writeTimeout = 15 * time.Second
	maxDecisions = 32
	maxGestures  = 512
)

// watcher is one open dashboard. Cards, decisions, input and each stream have their own goroutine, so that a hung page blocks nothing else.
type watcher struct {
	host    *session.Host
	socket  *websocket.Conn
	life    context.Context
	end     context.CancelFunc
	tasks   sync.WaitGroup
	streams map[view]stream // used only by the read loop
}

// watch serves one watcher until it disconnects.
func watch(ctx context.Context, host *session.Host, socket *websocket.Conn) {
	w := &watcher{host: host, socket: socket, streams: map[view]stream{}}
	w.life, w.end = context.WithCancel(ctx)
	defer w.tasks.Wait()
	defer w.end()
	w.tasks.Go(safe.Func(w.sendCards))
	decide := w.worker(maxDecisions, w.decide)
	gesture := w.worker(maxGestures, (&inputForwarder{watcher: w}).perform)

	for {
		var r request
		if wsjson.Read(w.life, socket, &r) != nil {
			return
		}
		switch r.Kind {
		case "watch":
			w.show(r.Views)
		case "seen":
			w.confirm(r.view)
		case "eject", "ejectAll": // never queued, so that they take effect at once
			w.eject(r)
		case "resume", "resumeAll", "allow", "deny":
			decide(r)
		default:
			gesture(r)
		}
	}
}

// worker starts a goroutine that handles requests in order, and returns the function that queues one.
func (w *watcher) worker(size int, handle func(request) error) func(request) {
	queue := make(chan request, size)
	w.tasks.Go(safe.Func(func() {
		for r := range wait.Each(w.life, queue) {
			if err := handle(r); err != nil {
				w.send(update{Notice: fmt.Sprintf("That did not work: %v.", err)})
			}
		}
	}))
	return func(r request) {
		wait.Offer(queue, r) // the worker is stuck on a page, and its timeouts notify the user
	}
}

// send may be called from any goroutine. A failure ends the watcher.
func (w *watcher) send(u update) {
	ctx, cancel := context.WithTimeout(w.life, writeTimeout)
	defer cancel()
	if wsjson.Write(ctx, w.socket, u) != nil {
		w.end()
	}
}

// find returns nils for a tab that has gone.
func (w *watcher) find(id tabID) (*session.Session, *tab.Tab) {
	if s, err := w.host.Find(id.Session); err == nil {
		for _, page := range s.Pages.All() {
			if page.ID == id.Page {
				return s, page.Tab
			}
		}
	}
	return nil, nil
}
