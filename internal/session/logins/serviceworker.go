package logins

import (
	"cmp"
	"context"
	"slices"

	"github.com/chromedp/cdproto/storage"

	"cdmcp-mux/internal/browser/cdp"
)

// openWorkerPlaces opens the default context's saved places that have a service worker, as a navigation that one answers cannot be held.
// A fork starts without service workers. The caller has the turn.
func (r *replica) openWorkerPlaces(ctx context.Context) error {
	saved, _, _ := r.profile.snapshot()
	var unchecked []Place
	r.locked(func() {
		isDue := func(key Key) bool {
			return key.isStorage() && !key.place.isEmbedded() && r.opened[key.place] == nil && !r.checkedForWorker[key.place]
		}
		if len(r.copies) > 0 {
			unchecked = diff(nil, saved.filter(isDue)).places()
		}
	})
	return r.visit(ctx, unchecked, func(u *utilityPage, place Place) (err error) {
		r.checkedForWorker[place] = true // it gets one only in a visit, which opens it
		switch {
		case !u.hasServiceWorker(ctx, place):
		case r.profile.isUnflushed(place):
			err = r.open(ctx, u, place)
		default:
			r.noteOpened(place, saved.at(place))
		}
		if err == nil {
			return nil
		}
		r.profile.log.Warn("a site with a service worker was not given its saved storage", "error", err)
		return cmp.Or(context.Cause(ctx), r.jar.Browser.Err()) // otherwise the other places go on
	})
}

func (u *utilityPage) hasServiceWorker(ctx context.Context, place Place) bool {
	used, err := cdp.Call(ctx, u.session, storage.GetUsageAndQuota, storage.GetUsageAndQuotaParams{Origin: place.Origin})
	return err == nil && slices.ContainsFunc(used.UsageBreakdown, func(each *storage.UsageForType) bool {
		return each.StorageType == "service_workers" && each.Usage > 0
	})
}
