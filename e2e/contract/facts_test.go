package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// fact is one line of a fixture: "SUBJECT | PROPERTY VALUE".
type fact struct{ subject, property, value string }

func (f fact) String() string {
	return strings.TrimSpace(f.subject + " | " + f.property + " " + f.value)
}

// facts is a set. Those that map to false hold, but are left out of a fixture because they repeat the default case.
type facts map[fact]bool

func (all facts) add(subject, property, value string) { all[fact{subject, property, value}] = true }

func (all facts) String() string {
	var lines []string
	for f, written := range all {
		if written {
			lines = append(lines, f.String()+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func parseFacts(text string) facts {
	all := facts{}
	for line := range strings.Lines(text) {
		subject, rest, _ := strings.Cut(strings.TrimSpace(line), " | ")
		property, value, _ := strings.Cut(rest, " ")
		all.add(subject, property, value)
	}
	return all
}

// subjects returns the subjects that start with the prefix, without it.
func (all facts) subjects(prefix string) (found []string) {
	for f := range all {
		if rest, ok := strings.CutPrefix(f.subject, prefix); ok {
			found = append(found, rest)
		}
	}
	return unique(found)
}

func unique(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// restrictions are the properties that limit a caller. One may go away, but may not appear or get tighter.
// Each function reports whether today's value allows all that the released one did.
var restrictions = map[string]func(released, today string) bool{
	"requires":  same,
	"restricts": same,
	"enum":      includes,
	"minimum":   notAbove,
	"minItems":  notAbove,
	"minLength": notAbove,
	"maximum":   notBelow,
	"maxItems":  notBelow,
	"maxLength": notBelow,
}

// Every other property is an offer, which must stay. These may grow, and the rest must stay the same.
var growing = map[string]func(released, today string) bool{
	"takes": includes,
	"type":  func(released, today string) bool { return released == "integer" && today == "number" },
}

func same(released, today string) bool { return released == today }

func includes(released, today string) bool {
	return !slices.ContainsFunc(strings.Fields(released), func(word string) bool { return !slices.Contains(strings.Fields(today), word) })
}

func notAbove(released, today string) bool {
	before, errBefore := strconv.ParseFloat(released, 64)
	now, errNow := strconv.ParseFloat(today, 64)
	return errBefore == nil && errNow == nil && now <= before
}

func notBelow(released, today string) bool { return notAbove(today, released) }

// values indexes facts by subject, and then by property.
func (all facts) values() map[string]map[string][]string {
	index := map[string]map[string][]string{}
	for f := range all {
		if index[f.subject] == nil {
			index[f.subject] = map[string][]string{}
		}
		index[f.subject][f.property] = append(index[f.subject][f.property], f.value)
	}
	return index
}

// breaks lists what today's facts take away from a release's.
func breaks(released, today facts) (broken []string) {
	before, now := released.values(), today.values()
	for f := range released {
		grown := growing[f.property]
		kept := func(value string) bool { return value == f.value || grown != nil && grown(f.value, value) }
		if restrictions[f.property] == nil && !slices.ContainsFunc(now[f.subject][f.property], kept) {
			broken = append(broken, "lost: "+f.String())
		}
	}
	for f := range today {
		allows := restrictions[f.property]
		if allows == nil || before[f.subject] == nil {
			continue
		}
		if !slices.ContainsFunc(before[f.subject][f.property], func(value string) bool { return allows(value, f.value) }) {
			broken = append(broken, "stricter: "+f.String())
		}
	}
	slices.Sort(broken)
	return broken
}

// walkJSON visits every value below the given one, with a path such as .sessions[].id.
func walkJSON(path string, value any, visit func(path string, value any)) {
	if path != "" {
		visit(path, value)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			walkJSON(path+"."+name, value[name], visit)
		}
	case []any:
		for _, item := range value {
			walkJSON(path+"[]", item, visit)
		}
	}
}

func jsonType(value any) string {
	return map[string]string{
		"map[string]interface {}": "object", "[]interface {}": "array", "string": "string", "float64": "number", "bool": "boolean",
	}[fmt.Sprintf("%T", value)]
}

// addFields records the paths and types in a stream of JSON values. What is not JSON has none, which shows as a loss.
func (all facts) addFields(subject, stream string) {
	for decoder := json.NewDecoder(strings.NewReader(stream)); ; {
		var decoded any
		if decoder.Decode(&decoded) != nil {
			return
		}
		walkJSON("", decoded, func(path string, value any) {
			if value != nil && !strings.Contains(path, ".inputSchema.") { // the tools part has the schemas
				all.add(subject, "field", path+" "+jsonType(value))
			}
		})
	}
}

func TestOnlyLossesAndNewRestrictionsBreakAContract(t *testing.T) {
	const released = `list | takes url wait
open | type object
open | requires url
open.url | type string
open.wait | type integer
open.wait | minimum 1
open.wait | maximum 60
open.mode | type string
open.mode | enum "fast" "slow"
status | field .pid number
`
	for name, row := range map[string]struct{ old, new, broken string }{
		"nothing changes":             {},
		"a new field":                 {"", "status | field .uptime number\n", ""},
		"a new tool with its own":     {"", "close | type object\nclose | requires id\n", ""},
		"a new optional argument":     {"takes url wait\n", "takes tab url wait\nopen.tab | type integer\nopen.tab | minimum 1\n", ""},
		"an argument turns optional":  {"open | requires url\n", "", ""},
		"a wider type":                {"type integer", "type number", ""},
		"a lower minimum":             {"minimum 1", "minimum 0.5", ""},
		"a higher maximum":            {"maximum 60", "maximum 100", ""},
		"no maximum":                  {"open.wait | maximum 60\n", "", ""},
		"one more value":              {`"fast" "slow"`, `"fast" "lazy" "slow"`, ""},
		"any value":                   {`open.mode | enum "fast" "slow"` + "\n", "", ""},
		"a renamed field":             {".pid", ".processId", "lost: status | field .pid number"},
		"a field of another type":     {".pid number", ".pid string", "lost: status | field .pid number"},
		"a lost argument":             {"takes url wait", "takes url", "lost: list | takes url wait"},
		"an argument of another type": {"url | type string", "url | type number", "lost: open.url | type string"},
		"a new requirement":           {"", "open | requires wait\n", "stricter: open | requires wait"},
		"a higher minimum":            {"minimum 1", "minimum 2", "stricter: open.wait | minimum 2"},
		"a lower maximum":             {"maximum 60", "maximum 7", "stricter: open.wait | maximum 7"},
		"a first bound":               {"", "open.url | maxLength 99\n", "stricter: open.url | maxLength 99"},
		"a first list of values":      {"", `open.url | enum "a"` + "\n", `stricter: open.url | enum "a"`},
		"a first pattern":             {"", `open.url | restricts pattern "^a"` + "\n", `stricter: open.url | restricts pattern "^a"`},
		"a lost value":                {`"fast" "slow"`, `"fast"`, `stricter: open.mode | enum "fast"`},
	} {
		today := strings.Replace(released, row.old, row.new, 1)
		assert.Equal(t, row.broken, strings.Join(breaks(parseFacts(released), parseFacts(today)), "\n"), name)
	}
}

func TestFieldsAreRecordedByPathAndType(t *testing.T) {
	all := facts{}
	all.addFields("log", `{"pages": [{"id": 1}, {"selected": true}], "title": null}`+"\n"+`{"url": "about:blank"}`)
	const want = `log | field .pages array
log | field .pages[] object
log | field .pages[].id number
log | field .pages[].selected boolean
log | field .url string
`
	assert.Equal(t, want, all.String())
	assert.Equal(t, all, parseFacts(want))
}
