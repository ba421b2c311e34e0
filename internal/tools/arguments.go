package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
)

// invalidArgument is a validation error: the call has done nothing.
type invalidArgument struct{ field, problem string }

func (e *invalidArgument) Error() string { return e.field + " " + e.problem }

func invalid(field, format string, args ...any) error {
	return &invalidArgument{field, fmt.Sprintf(format, args...)}
}

// check validates the arguments against the schema. Models send numbers, booleans and lists as strings, so unambiguous ones are converted.
func (s *Schema) check(options config.Options, encoded json.RawMessage) (map[string]any, error) {
	given, err := decodeJSON(encoded)
	if len(encoded) == 0 || err == nil && given == nil {
		given = map[string]any{}
	}
	converted, err := s.convert("", given)
	if err != nil {
		return nil, err
	}
	arguments := converted.(map[string]any)
	for name := range arguments {
		// With --pageIdRouting off, its arguments are hidden but still accepted. Any other switch that is off forbids its arguments.
		if needed := s.Properties[name].needs; needed != "" && needed != config.PageIDRouting && !options.Switches[needed] {
			return nil, invalid(name, "cannot be used, since the user has turned --%s off", needed)
		}
	}
	return arguments, nil
}

func decodeJSON(encoded []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if !json.Valid(encoded) {
		return nil, invalid("arguments", "must be JSON")
	}
	return value, decoder.Decode(&value)
}

func (s *Schema) convert(field string, value any) (any, error) {
	if raw, ok := value.(string); ok && s.Type != "string" {
		value = s.parse(raw)
	}
	switch value := value.(type) {
	case map[string]any:
		if s.Type == "object" {
			return s.convertObject(field, value)
		}
	case []any:
		if s.Type == "array" {
			return s.convertArray(field, value)
		}
	case json.Number:
		if s.Type == "number" || s.Type == "integer" {
			return s.convertNumber(field, value)
		}
	case bool:
		if s.Type == "boolean" {
			return value, nil
		}
	}
	if s.Type == "string" && value != nil {
		return s.convertString(field, value)
	}
	if field == "" {
		field = "arguments"
	}
	return nil, invalid(field, "must be of type %s", s.Type)
}

// parse reads a value of another type that was sent as a string.
func (s *Schema) parse(raw string) any {
	if s.Type == "boolean" {
		raw = strings.ToLower(raw)
	}
	parsed, err := decodeJSON([]byte(raw))
	if _, isList := parsed.([]any); s.Type == "array" && !isList {
		return []any{raw}
	}
	if err != nil {
		return raw
	}
	return parsed
}

// geminiArgument is one that Gemini CLI adds to every tool for its own scheduler, and sends along.
const geminiArgument = "wait_for_previous"

func (s *Schema) convertObject(field string, given map[string]any) (any, error) {
	within := func(name string) string { return strings.TrimPrefix(field+"."+name, ".") }
	converted := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property := s.Properties[name]
		if property == nil && field == "" && name == geminiArgument {
			continue
		}
		if property == nil {
			return nil, invalid(within(text.Cut(name, 100, "…")), "is not an argument. The arguments are: %s", strings.Join(s.order, ", "))
		}
		if given[name] == nil { // some clients send null for an omitted argument
			continue
		}
		var err error
		if converted[name], err = property.convert(within(name), given[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range s.Required {
		if converted[name] == nil || converted[name] == "" && s.Properties[name].element != "" {
			return nil, invalid(within(name), "is required")
		}
	}
	return converted, nil
}

func (s *Schema) convertArray(field string, items []any) (_ any, err error) {
	if len(items) < s.MinItems {
		return nil, invalid(field, "needs at least %s", text.Count(s.MinItems, "item"))
	}
	for i, item := range items {
		if items[i], err = s.Items.convert(fmt.Sprintf("%s[%d]", field, i), item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (s *Schema) convertNumber(field string, raw json.Number) (any, error) {
	n, err := strconv.ParseFloat(string(raw), 64)
	switch {
	case err != nil || math.Abs(n) > math.MaxInt32:
		return nil, invalid(field, "is too large")
	case s.Minimum != nil && n < *s.Minimum:
		return nil, invalid(field, "must be at least %v", *s.Minimum)
	case s.Maximum != nil && n > *s.Maximum:
		return nil, invalid(field, "must be at most %v", *s.Maximum)
	case s.Type == "number":
		return n, nil
	case n != math.Trunc(n):
		return nil, invalid(field, "must be a whole number")
	}
	return int(n), nil
}

func (s *Schema) convertString(field string, value any) (any, error) {
	raw, ok := value.(string)
	if !ok { // 42 for a number field, true for a checkbox, a list for a multiple select
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		raw = string(encoded)
	}
	if s.element != "" && (raw != "" || strings.Contains(field, "[")) {
		return raw, checkTarget(field, raw)
	}
	if s.Enum == nil {
		return raw, nil
	}
	if i := slices.IndexFunc(s.Enum, func(choice string) bool { return strings.EqualFold(choice, raw) }); i >= 0 {
		return s.Enum[i], nil
	}
	return nil, invalid(field, "must be one of: %s", strings.Join(s.Enum, ", "))
}
