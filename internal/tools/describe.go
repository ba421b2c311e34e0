package tools

import (
	"fmt"
	"slices"
	"strings"
)

// Arguments describes each of an object's properties in one line of Markdown, for the reference and the help.
func (s *Schema) Arguments() (described []string) {
	for _, name := range s.order {
		property := s.Properties[name]
		if property == nil {
			continue
		}
		line := fmt.Sprintf("`%s` (%s", name, property.kind())
		if slices.Contains(s.Required, name) {
			line += ", required"
		}
		if line += ")"; property.Description != "" {
			line += ": " + property.Description
		}
		described = append(described, line)
	}
	return described
}

func (s *Schema) kind() string {
	switch {
	case s.Items != nil:
		return "list of " + s.Items.kind()
	case s.Enum != nil:
		return strings.Join(s.Enum, " | ")
	case s.Properties != nil:
		return "{" + strings.Join(s.order, ", ") + "}"
	case s.Minimum != nil && s.Maximum != nil:
		return fmt.Sprintf("%s from %v to %v", s.Type, *s.Minimum, *s.Maximum)
	}
	return s.Type
}
