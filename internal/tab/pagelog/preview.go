package pagelog

import (
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/browser/cdp"
)

// format joins a console call's arguments, filling in the first one's specifiers.
// V8 has converted the arguments of %d, %i and %f already.
func format(args []*runtime.RemoteObject) string {
	var parts []string
	if len(args) > 1 && args[0].Type == runtime.RemoteObjectTypeString {
		var filled string
		filled, args = substitute(preview(args[0]), args[1:])
		parts = append(parts, filled)
	}
	for _, arg := range args {
		parts = append(parts, preview(arg))
	}
	return strings.Join(parts, " ")
}

func substitute(template string, args []*runtime.RemoteObject) (filled string, unused []*runtime.RemoteObject) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(template, "%")
		if !found || after == "" {
			return b.String() + template, args
		}
		b.WriteString(before)
		switch specifier := after[0]; {
		case specifier == '%':
			b.WriteByte('%')
			template = after[1:]
		case len(args) > 0 && strings.IndexByte("sdifoOc", specifier) >= 0:
			if specifier != 'c' { // a style
				b.WriteString(preview(args[0]))
			}
			template, args = after[1:], args[1:]
		default:
			b.WriteByte('%')
			template = after
		}
	}
}

func preview(value *runtime.RemoteObject) string {
	switch {
	case value.Type == runtime.RemoteObjectTypeString:
		s, _ := cdp.Decode[string](value.Value) // cannot fail: it is a JSON string
		return s
	case value.Subtype == runtime.RemoteObjectSubtypeError:
		message, _, _ := strings.Cut(value.Description, "\n    at ")
		return message
	case value.Preview != nil:
		return previewObject(value.Preview)
	case value.Description != "":
		return value.Description
	case len(value.Value) > 0:
		return string(value.Value)
	default:
		return string(value.Type)
	}
}

func previewObject(object *runtime.ObjectPreview) string {
	if object.Type == runtime.ObjectPreviewTypeString {
		return strconv.Quote(object.Description)
	}
	var parts []string
	prefix, brackets := object.Description+" ", "{}"
	switch object.Subtype {
	case runtime.ObjectPreviewSubtypeArray:
		prefix, brackets = "", "[]"
		fallthrough
	case "", runtime.ObjectPreviewSubtypeTypedarray, runtime.ObjectPreviewSubtypePromise, runtime.ObjectPreviewSubtypeProxy:
		if object.Type != runtime.ObjectPreviewTypeObject {
			return object.Description
		}
		for i, property := range object.Properties {
			parts = append(parts, previewProperty(i, property, prefix == ""))
		}
	case runtime.ObjectPreviewSubtypeMap, runtime.ObjectPreviewSubtypeSet:
		for _, entry := range object.Entries {
			part := previewObject(entry.Value)
			if entry.Key != nil {
				part = previewObject(entry.Key) + " => " + part
			}
			parts = append(parts, part)
		}
	default:
		return object.Description
	}
	if object.Overflow {
		parts = append(parts, "…")
	}
	if prefix == "Object " {
		prefix = ""
	}
	return prefix + brackets[:1] + strings.Join(parts, ", ") + brackets[1:]
}

func previewProperty(index int, property *runtime.PropertyPreview, inArray bool) string {
	value := property.Value
	switch {
	case property.ValuePreview != nil:
		value = previewObject(property.ValuePreview)
	case property.Type == runtime.PropertyPreviewTypeString:
		value = strconv.Quote(value)
	case value == "Object":
		value = "{…}"
	case value == "":
		value = string(property.Type)
	}
	if inArray && property.Name == strconv.Itoa(index) {
		return value
	}
	return property.Name + ": " + value
}
