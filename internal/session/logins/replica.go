package logins

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cdmcp-mux/internal/base/fifo"
)

// replica is the logins in one browser context. It knows what the context was given, and so what its pages have changed.
type replica struct {
	jar     Jar
	profile *Profile // nil for a context that takes nothing from a profile that we have launched
	source  State    // what a fork starts with
	hosts   []string // limits a fork; nil for no limit

	usesShared   atomic.Bool // its pages have been to a shared site
	willExchange atomic.Bool
	prepared     atomic.Pointer[utilityPage]
	busySince    atomic.Pointer[time.Time]

	turns     fifo.Queue // guards the fields below, and is held across CDP calls. Order: turns, mu
	base      State      // what the context had when it was last written or compared
	watchers  map[Place]*utilityPage
	published time.Time // when the last publish began
	received  int       // the profile's version at the last receive
	closed    bool
	restored  changes   // what its pages had changed in an earlier browser, and has not been kept
	nextRead  time.Time // see Refresh
	// checkpointSites are the sites of its restored and kept logins. A checkpoint has them even if no page has shown them.
	checkpointSites  map[string]bool
	checkedForWorker map[Place]bool // see openWorkerPlaces
	// See refreshCookies.
	cookieCount  int
	shownCookies uint32

	mu       sync.Mutex       // guards the fields below, and those of its copies and tabs. It is taken under a tab's mutex
	uncopied map[string]State // the source's cookies that the context lacks so far, by site
	opened   map[Place]State  // the places that have been given their storage, with the sessionStorage for new tabs
	dirty    visited          // the places that may have changed since they were published
	visited  visited
	walls    []string // the addresses at which its pages were asked to sign in
	copies   map[*Copy]bool
	noted    noted
}

func newReplica(jar Jar, profile *Profile) *replica {
	return &replica{
		jar: jar, profile: profile, base: State{}, watchers: map[Place]*utilityPage{}, opened: map[Place]State{}, copies: map[*Copy]bool{},
		checkpointSites: map[string]bool{}, checkedForWorker: map[Place]bool{}, noted: noted{entries: changes{}, cleared: map[Place]bool{}},
	}
}

var errClosed = errors.New("the session has ended")

// do runs f in the replica's turn.
func (r *replica) do(ctx context.Context, f func() error) error {
	return r.turns.Do(ctx, func() error {
		if r.closed {
			return errClosed
		}
		r.busySince.Store(new(time.Now()))
		defer r.busySince.Store(nil)
		return f()
	})
}

// inBackground is do for work that nobody waits for. It logs an error, and a later pass makes up for it.
func (r *replica) inBackground(f func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), CopyTimeout)
	defer cancel()
	if err := r.do(ctx, func() error { return f(ctx) }); err != nil && !errors.Is(err, errClosed) && r.jar.Browser.Err() == nil {
		r.profile.log.Warn("logins were not brought up to date", "error", err)
	}
}

func (r *replica) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// isOwn reports whether this is the profile's default context, and not a fork or a blank one.
func (r *replica) isOwn() bool { return r.profile != nil && r == r.profile.own }

// sharedKeys returns a test for what belongs to the shared sites that the context takes part in.
func (r *replica) sharedKeys() func(Key) bool {
	var shared []string
	if r.profile != nil {
		shared = r.profile.sharedHosts()
	}
	return func(key Key) bool {
		return len(shared) > 0 && key.isUsedBy(shared) && (r.hosts == nil || key.belongsTo(r.hosts))
	}
}

// liveKeys returns a test for what the context keeps equal to the saved state.
func (r *replica) liveKeys() func(Key) bool {
	if r.isOwn() {
		return func(Key) bool { return true }
	}
	return r.sharedKeys()
}

func (r *replica) tabs() (tabs []*Tab) {
	r.locked(func() {
		for c := range r.copies {
			tabs = slices.AppendSeq(tabs, maps.Keys(c.tabs))
		}
	})
	return tabs
}

func (r *replica) configureTabs() {
	if tabs := r.tabs(); len(tabs) > 0 {
		needs := r.needs()
		for _, t := range tabs {
			t.configure(needs)
		}
	}
}

// visit calls f for each place, with a page that can go there. The caller has the turn.
func (r *replica) visit(ctx context.Context, places []Place, f func(*utilityPage, Place) error) (err error) {
	var passing *utilityPage
	for _, place := range places {
		u := r.watchers[place]
		if u == nil && passing == nil {
			if passing = r.prepared.Swap(nil); passing == nil {
				if passing, err = r.jar.openUtilityPage(ctx, func() {}); err != nil {
					return err
				}
			}
			defer passing.close()
		}
		if u == nil {
			u = passing
		}
		if err := f(u, place); err != nil {
			return err
		}
	}
	return nil
}

// readCookies returns how the cookies differ from the base. The caller has the turn.
func (r *replica) readCookies(ctx context.Context) (changes, error) {
	now, err := r.jar.cookies(ctx)
	return diff(r.base.filter(Key.isCookie), now), err
}

// readPlace returns how a place's localStorage and IndexedDB differ from the base, and all its omissions. The caller has the turn.
func (r *replica) readPlace(ctx context.Context, u *utilityPage, place Place) (changes, error) {
	now, unread, err := u.read(ctx, place)
	isRead := func(key Key) bool {
		return key.kind == omissionKind || key.kind == localItem && !isHandOver(key.name) ||
			(key.kind == databaseKind || key.kind == recordKind) && !unread[key.database]
	}
	return diff(r.base.at(place).filter(isRead), now.filter(isRead)), err
}

// openAndRead is readPlace for a place that may not have been given its storage yet. The caller has the turn.
func (r *replica) openAndRead(ctx context.Context, u *utilityPage, place Place) (changes, error) {
	if err := r.open(ctx, u, place); err != nil {
		return nil, err
	}
	return r.readPlace(ctx, u, place)
}

// rebase records that the context has these changes. The caller has the turn.
func (r *replica) rebase(changed changes) {
	r.base.apply(changed.filter(func(key Key) bool { return key.kind != omissionKind }))
	r.locked(func() {
		r.noted.version += len(changed)
		for key := range changed {
			if key.kind != localItem && key.kind != omissionKind { // an item's event may be newer than this
				delete(r.noted.entries, key)
			}
			if key.isStorage() && r.opened[key.place] == nil {
				r.opened[key.place] = State{}
			}
			if key.kind == sessionItem {
				r.opened[key.place].apply(changes{key: changed[key]})
			}
		}
	})
}
