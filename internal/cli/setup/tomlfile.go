package setup

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// tomlFile edits TOML in place, because the library drops comments when it encodes.
type tomlFile []statement

// statement is a table's header, a key with its value, or a line with neither.
type statement struct {
	text   string
	table  []string
	header bool
	key    string
}

// splitTOML splits a valid document into statements: the shortest runs of lines that parse on their own.
func splitTOML(content string) (file tomlFile) {
	var next statement
	for line := range strings.Lines(content) {
		next.text += strings.TrimSuffix(line, "\n") + "\n"
		path, valid := keysOf(next.text)
		if !valid {
			continue
		}
		if next.header = strings.HasPrefix(strings.TrimSpace(next.text), "["); next.header {
			next.table = path
		} else if len(path) > 0 {
			next.key = path[0]
		}
		file, next = append(file, next), statement{table: next.table}
	}
	return file
}

// keysOf returns a statement's key path, descending for as long as each table has exactly one key.
func keysOf(text string) (path []string, valid bool) {
	var table map[string]any
	if toml.Unmarshal([]byte(text), &table) != nil {
		return nil, false
	}
	for len(table) == 1 {
		for key, value := range table {
			path = append(path, key)
			table, _ = value.(map[string]any)
		}
	}
	return path, true
}

// ending returns a statement's trailing comment, if any, and its line break.
func (s statement) ending() string {
	for i, r := range s.text {
		if r != '#' {
			continue
		}
		if _, valid := keysOf(s.text[:i]); valid {
			return " " + s.text[i:]
		}
	}
	return "\n"
}

func (f tomlFile) has(table []string) bool {
	return slices.ContainsFunc(f, func(s statement) bool { return slices.Equal(s.table, table) })
}

// set replaces a key in place, or adds it after the table's last key. A new table goes at the end of the file.
func (f *tomlFile) set(table []string, key string, value any) {
	if !f.has(table) {
		header := "[" + strings.Join(table, ".") + "]\n"
		if len(*f) > 0 {
			header = "\n" + header
		}
		*f = append(*f, statement{text: header, table: table, header: true})
	}
	var encoded strings.Builder
	_ = toml.NewEncoder(&encoded).SetTablesInline(true).Encode(map[string]any{key: value}) // cannot fail: only strings and decoded TOML
	added := statement{text: encoded.String(), table: table, key: key}

	sameKey := func(s statement) bool { return s.key == key && slices.Equal(s.table, table) }
	at := slices.IndexFunc(*f, sameKey)
	if at >= 0 {
		added.text = strings.TrimSuffix(added.text, "\n") + (*f)[at].ending()
		*f = slices.DeleteFunc(*f, sameKey) // dotted keys (env.A, env.B) span several statements
	} else {
		for i, s := range *f {
			if (s.header || s.key != "") && slices.Equal(s.table, table) {
				at = i + 1
			}
		}
	}
	*f = slices.Insert(*f, at, added)
}

func (f tomlFile) String() string {
	var text strings.Builder
	for _, s := range f {
		text.WriteString(s.text)
	}
	return text.String()
}
