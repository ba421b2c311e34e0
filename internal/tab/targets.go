package tab

import (
	"context"
	"fmt"
	"strings"

	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/snapshot"
)

// PeekSnapshot captures the whole page for internal use: the next diff still starts from the agent's last snapshot.
func (t *Tab) PeekSnapshot(ctx context.Context) (*snapshot.Node, error) {
	root, err := (&snapshotWalk{tab: t}).frame(ctx, t.main)
	if err == nil {
		t.snapshots.taken, t.snapshots.peeked, t.snapshots.outdated = true, root, false
	}
	return root, err
}

// NotFound means that the page has no line with a target's role and name, or not yet.
type NotFound struct{ snapshot.Target }

func (e NotFound) Error() string {
	return fmt.Sprintf("the page has no %s. Take a snapshot to see what it has", e.Target)
}

// Find returns the uid of the target.
func (t *Tab) Find(ctx context.Context, target snapshot.Target) (string, error) {
	root, err := t.PeekSnapshot(ctx)
	if err != nil {
		return "", err
	}
	var uids []string
	for _, n := range target.Matches(root) {
		uids = append(uids, fmt.Sprint("e", n.UID))
	}
	switch {
	case len(uids) < max(target.Nth, 1):
		return "", NotFound{target}
	case target.Nth == 0 && len(uids) > 1:
		return "", fmt.Errorf("%d elements are %s: %s. Use one's uid, or add #1 for the first", len(uids), target, strings.Join(uids[:min(len(uids), 10)], ", "))
	}
	return uids[max(target.Nth, 1)-1], nil
}

// InvalidateSnapshot records that the page may have changed since its last capture.
func (t *Tab) InvalidateSnapshot() { t.snapshots.outdated = true }

// Describe is the inverse of Find: it returns the element's current role and name, or false if it has no snapshot line.
func (t *Tab) Describe(ctx context.Context, uid string) (snapshot.Target, bool) {
	e, err := t.element(uid)
	if err != nil {
		return snapshot.Target{}, false
	}
	// Reuse the last capture, unless the element has been renamed (Play to Pause), or its index among equally named elements may have changed.
	known := t.snapshots.peeked
	if known == nil && !t.snapshots.verbose {
		known = t.snapshots.whole
	}
	if known != nil {
		target, ok := snapshot.TargetOf(known, e.doc.uid(e.id))
		if ok && (target.Nth == 0 || !t.snapshots.outdated) {
			if name, err := isolatedworld.Call[string](ctx, e.doc.world, "currentName", e.id); err != nil || name == "" || name == target.Name {
				return target, true
			}
		}
	}
	root, err := t.PeekSnapshot(ctx)
	if err != nil {
		return snapshot.Target{}, false
	}
	return snapshot.TargetOf(root, e.doc.uid(e.id))
}
