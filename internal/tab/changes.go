package tab

import (
	"context"
	"errors"

	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/snapshot"
)

// SetView records that the agent has seen this snapshot of the whole page.
func (t *Tab) SetView(root *snapshot.Node) {
	t.view = snapshot.NewView(root)
	if main := read(t, func() *document { return t.main.doc }); main != nil && main.snapshot.IsLarge() {
		isolatedworld.Start[struct{}](main.world, "forgetRegions").Drop()
	}
}

// regions mirrors the result of takeRegions in js/regions.js.
type regions struct {
	Roots    []int `json:"roots"`
	Replaced []int `json:"replaced"`
}

// Changes returns how the page differs from what the agent has last been shown, and counts that as shown.
// Of a large page it reads only the parts that actions have touched.
func (t *Tab) Changes(ctx context.Context) (snapshot.Changes, error) {
	if read(t, func() bool { return t.main.pending != "" }) { // Chrome holds back every command meanwhile
		return snapshot.Changes{}, nil
	}
	main, err := t.document(ctx, t.main)
	if err != nil {
		return snapshot.Changes{}, err
	}
	walk := &snapshotWalk{tab: t, quick: true}
	if main.snapshot.IsLarge() && t.view.IsOf(main.uid(main.snapshot.RootID())) {
		if changes, ok, err := t.changedRegions(ctx, walk, main); ok || err != nil {
			return changes, err
		}
	}
	root, err := walk.frame(ctx, t.main)
	if err != nil {
		return snapshot.Changes{}, err
	}
	if same, other := t.earlierSnapshots(false); same == nil && other == nil { // so that a diff can start from the outline
		t.snapshots = snapshotState{whole: root, document: t.Document()}
	}
	t.snapshots.taken, t.snapshots.peeked, t.snapshots.outdated = true, root, false
	return t.view.Update(root), nil
}

// changedRegions reports false if the change is too wide to be read in parts.
func (t *Tab) changedRegions(ctx context.Context, walk *snapshotWalk, main *document) (_ snapshot.Changes, ok bool, _ error) {
	var found *regions
	_, err := t.newUIDs(ctx, main, func() (_ []int, err error) {
		if found, err = isolatedworld.Call[*regions](ctx, main.world, "takeRegions"); found == nil {
			return nil, err
		}
		return found.Roots, err
	})
	if found == nil || err != nil {
		return snapshot.Changes{}, false, err
	}
	replaced := map[int]bool{}
	for _, id := range found.Replaced {
		replaced[main.uid(id)] = true
	}
	var parts []*snapshot.Node
	for _, id := range found.Roots {
		part, err := walk.document(ctx, main, id)
		if errors.Is(err, snapshot.ErrRemoved) {
			continue
		}
		if err != nil {
			return snapshot.Changes{}, false, err
		}
		parts = append(parts, part)
	}
	for _, doc := range read(t, t.documents) {
		if doc.wasTarget && doc != main {
			if part, err := walk.document(ctx, doc, 0); err == nil { // the frame may have gone
				parts, replaced[part.UID] = append(parts, part), true
			}
		}
		doc.wasTarget = false
	}
	return t.view.UpdateRegions(parts, replaced), true, nil
}

// InViewport returns the part of the last snapshot that is on the screen.
func (t *Tab) InViewport(ctx context.Context, root *snapshot.Node) (*snapshot.Node, error) {
	uids := map[int]bool{}
	for _, doc := range (finder{tab: t, root: root}).documents() {
		ids, err := isolatedworld.Call[[]int](ctx, doc.world, "idsInViewport")
		if err != nil && !isolatedworld.Gone(err) {
			return nil, err
		}
		for _, id := range ids {
			uids[doc.uid(id)] = true
		}
	}
	return snapshot.Only(root, uids), nil
}
