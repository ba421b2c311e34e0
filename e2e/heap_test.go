package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHeapSnapshotHoldsThePagesObjects(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<script>class LeakedThing {}; kept = Array.from({length: 100000}, () => new LeakedThing()); word = ['kept', 'é', 42].join('-')</script>`)
	for _, name := range []string{"first", "second"} {
		path := filepath.Join(c.dir, name+".heapsnapshot")
		require.Equal(t, "Heap snapshot saved to "+path, c.ok("take_heapsnapshot", args{"filePath": name + ".json"}))
		var heap struct {
			Snapshot struct {
				Meta struct {
					NodeFields []string `json:"node_fields"`
				}
				NodeCount int `json:"node_count"`
			}
			Nodes   []int
			Strings []string
		}
		require.NoError(t, json.Unmarshal([]byte(readFile(t, path)), &heap))
		assert.Greater(t, heap.Snapshot.NodeCount, 100_000)
		assert.Zero(t, len(heap.Nodes)-heap.Snapshot.NodeCount*len(heap.Snapshot.Meta.NodeFields), "nodes are missing")
		assert.True(t, slices.Contains(heap.Strings, "LeakedThing") && slices.Contains(heap.Strings, "kept-é-42"))
	}
}
