package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// workspace returns rules for a folder that holds a private one, and a folder outside it. Each of the three has a file sub/a.txt.
func workspace(t *testing.T) (rules Rules, private, outside string) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	dir, private, outside := filepath.Join(base, "work"), filepath.Join(base, "work", "private"), filepath.Join(base, "outside")
	for _, folder := range []string{dir, private, outside} {
		require.NoError(t, Save(filepath.Join(folder, "sub", "a.txt"), []byte(folder)))
	}
	return Rules{Dir: dir, Private: func() []string { return []string{private} }}, private, outside
}

func TestResolveRefusesWhatIsOutsideOrPrivate(t *testing.T) {
	rules, private, outside := workspace(t)
	require.NoError(t, os.Symlink(outside, filepath.Join(rules.Dir, "door")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "new"), filepath.Join(rules.Dir, "dangling")))
	for _, name := range []string{outside, "../outside/a", "door/sub/a.txt", "dangling", rules.Dir + "-twin/a", private, "sub/../private/new"} {
		_, err := rules.Resolve(t.Context(), name)
		assert.ErrorContains(t, err, "Access denied", name)
	}
}

func TestALinkThatAppearsAfterTheCheckIsNotFollowed(t *testing.T) {
	for _, swapped := range []string{".", "sub", "sub/a.txt"} {
		for _, toPrivate := range []bool{false, true} {
			rules, private, target := workspace(t)
			if toPrivate && swapped != "." { // inside the allowed folder, where os.Root alone would follow it
				target = private
			}
			path, err := rules.Existing(t.Context(), "sub/a.txt")
			require.NoError(t, err)
			link := filepath.Join(rules.Dir, swapped)
			relative, err := filepath.Rel(filepath.Dir(link), filepath.Join(target, swapped))
			require.NoError(t, errors.Join(err, os.RemoveAll(link), os.Symlink(relative, link)))

			_, err = path.ReadText()
			assert.ErrorContains(t, err, "Access denied")
			_ = path.Save([]byte("overwritten")) // it fails, or replaces the link itself
			kept, err := os.ReadFile(filepath.Join(target, "sub", "a.txt"))
			require.NoError(t, err)
			assert.Equal(t, target, string(kept))
		}
	}
}

func TestAnUnresolvedPathCannotBeUsed(t *testing.T) {
	rules, _, _ := workspace(t)
	var decoded Path
	require.NoError(t, decoded.UnmarshalText([]byte(filepath.Join(rules.Dir, "sub", "a.txt"))))
	resolved, err := rules.Resolve(t.Context(), ".")
	require.NoError(t, err)
	for _, path := range []Path{{}, decoded, resolved.WithExtension(".png"), resolved.Join("../outside/sub/a.txt")} {
		_, err := path.Open()
		assert.Error(t, err, path)
		assert.Error(t, path.Save(nil), path)
	}
}

func TestASaveIsWholeOrAbsent(t *testing.T) {
	rules, _, _ := workspace(t)
	path, err := rules.Resolve(t.Context(), "new/folder/b.txt")
	require.NoError(t, err)
	require.NoError(t, path.Save([]byte("first")))
	failure := errors.New("disk full")
	assert.ErrorIs(t, path.SaveFrom(func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return failure
	}), failure)

	content, err := path.ReadText()
	require.NoError(t, err)
	assert.Equal(t, "first", string(content))
	entries, err := os.ReadDir(filepath.Dir(path.String()))
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no partial file stays")
}

func TestExistingNamesWhatIsWrong(t *testing.T) {
	rules, _, _ := workspace(t)
	for name, problem := range map[string]string{"none": "does not exist", "none/a.txt": "does not exist", "sub": "is not a regular file", ".": "is not a regular file"} {
		_, err := rules.Existing(t.Context(), name)
		assert.EqualError(t, err, filepath.Join(rules.Dir, name)+" "+problem)
	}
}
