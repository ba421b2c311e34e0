package ownership

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still name another
	os.Exit(m.Run())
}

// model is what one session should have.
type model struct {
	table    *Table[string]
	targets  map[int]string
	lastID   int
	selected int
}

func TestEveryPageHasExactlyOneOwner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var registry Registry[string]
		var sessions []*model
		for range 3 {
			sessions = append(sessions, &model{table: registry.NewTable(), targets: map[int]string{}})
		}
		owned := func(target string) bool {
			return slices.ContainsFunc(sessions, func(s *model) bool { return slices.Contains(slices.Collect(maps.Values(s.targets)), target) })
		}
		anySession, anyID := rapid.SampledFrom(sessions), rapid.IntRange(1, 8)
		t.Repeat(map[string]func(*rapid.T){
			"claim": func(t *rapid.T) {
				s, target := anySession.Draw(t, "session"), fmt.Sprint("target", anyID.Draw(t, "target"))
				id, err := s.table.Claim(target, target)
				if owned(target) {
					require.ErrorIs(t, err, ErrTaken)
					return
				}
				s.lastID++
				require.NoError(t, err)
				require.Equal(t, s.lastID, id, "ids count from 1 and are never reused")
				s.targets[id] = target
			},
			"release": func(t *rapid.T) {
				s, id := anySession.Draw(t, "session"), anyID.Draw(t, "id")
				require.Equal(t, s.targets[id] != "", s.table.Release(id))
				delete(s.targets, id)
			},
			"select": func(t *rapid.T) {
				if s, id := anySession.Draw(t, "session"), anyID.Draw(t, "id"); s.targets[id] != "" {
					s.table.Select(id)
					s.selected = id
				}
			},
			"use the selection": func(t *rapid.T) {
				s := anySession.Draw(t, "session")
				if s.selected == 0 {
					return
				}
				entry, err := s.table.Selected()
				require.Equal(t, s.targets[s.selected], entry.Target, "it is the chosen page or none")
				require.Equal(t, entry.Target == "", err != nil)
				if len(s.targets) == 0 {
					s.selected = 0
				}
			},
			"": func(t *rapid.T) {
				pages := 0
				for _, s := range sessions {
					pages += len(s.targets)
					require.Len(t, s.table.Peek().Entries, len(s.targets))
					for id := range s.lastID + 2 {
						entry, err := s.table.Resolve(id)
						require.Equal(t, s.targets[id], entry.Page)
						require.Equal(t, s.targets[id] == "", err != nil)
					}
				}
				require.Len(t, registry.owners, pages)
			},
		})
	})
}
