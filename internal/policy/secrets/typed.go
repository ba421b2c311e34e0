package secrets

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxTyped = 200
	// Scrub ignores values outside these lengths. A short value would match inside ordinary words.
	shortestTyped, longestTyped = 4, 1000
)

// Masks matches Mask, and the numbered masks of Typed.
var Masks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<redacted(?::\d+)?>`) })

// Typed remembers, in memory only, what one session has typed, because pages repeat it in names and errors. Its zero value is ready to use.
type Typed struct {
	mu     sync.Mutex
	count  int
	recent []typedValue
}

type typedValue struct{ value, mask string }

// Remember remembers the value for Scrub, and returns a new numbered mask for it.
func (t *Typed) Remember(value string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.count++
	mask := fmt.Sprintf("<redacted:%d>", t.count)
	if len(value) >= shortestTyped && len(value) <= longestTyped && value != "true" && value != "false" {
		t.recent = slices.Insert(t.recent[:min(len(t.recent), maxTyped-1)], 0, typedValue{value, mask})
	}
	return mask
}

// Scrub replaces each remembered value in the text by its mask.
func (t *Typed) Scrub(text string) string {
	t.mu.Lock()
	found := slices.DeleteFunc(slices.Clone(t.recent), func(typed typedValue) bool { return !strings.Contains(text, typed.value) })
	t.mu.Unlock()
	slices.SortStableFunc(found, func(a, b typedValue) int { return cmp.Compare(len(b.value), len(a.value)) })
	pairs := []string{Mask, Mask}
	for _, typed := range found {
		pairs = append(pairs, typed.value, typed.mask)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
