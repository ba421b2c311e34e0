package setup

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// mergeTOML rewrites the server's own tables, and leaves every other line as it is.
func mergeTOML(c Client, content string, server Server) (string, error) {
	wanted := map[string]any{}
	err := toml.Unmarshal([]byte(content), &wanted)
	if problem, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := problem.Position()
		return "", fmt.Errorf("line %d: %w", line, err)
	} else if err != nil {
		return "", err
	}
	servers := subtable(wanted, c.table)
	name := entryName(servers)
	entry := subtable(servers, name)
	if entry["command"] = server.Command; server.Args != nil {
		entry["args"] = server.Args
	}
	for variable, value := range server.Env {
		subtable(entry, "env")[variable] = value
	}
	own, err := toml.Marshal(map[string]any{c.table: map[string]any{name: entry}})
	if err != nil {
		return "", err
	}
	rest := strings.TrimSpace(withoutTables(content, c.table, name))
	merged := strings.TrimLeft(rest+"\n\n", "\n") + strings.TrimPrefix(string(own), "["+c.table+"]\n")
	if !says(merged, wanted) {
		return "", fmt.Errorf("its %s are not written as [%[1]s.NAME] tables", c.table)
	}
	return merged, nil
}

func subtable(of map[string]any, key string) map[string]any {
	if _, exists := of[key].(map[string]any); !exists {
		of[key] = map[string]any{}
	}
	return of[key].(map[string]any)
}

// withoutTables drops the lines of a server's tables, except their comments.
func withoutTables(content, table, name string) (rest string) {
	header := regexp.MustCompile(`^\[\s*` + table + `\s*\.\s*["']?` + regexp.QuoteMeta(name) + `["']?\s*[.\]]`)
	inside := false
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "[") {
			inside = header.MatchString(trimmed)
		}
		if !inside || strings.HasPrefix(trimmed, "#") {
			rest += line
		}
	}
	return rest
}

// says reports whether a text has just these settings, which an edit by lines cannot promise.
func says(text string, settings map[string]any) bool {
	var got, want map[string]any
	encoded, err := toml.Marshal(settings)
	return errors.Join(err, toml.Unmarshal(encoded, &want), toml.Unmarshal([]byte(text), &got)) == nil && reflect.DeepEqual(got, want)
}
