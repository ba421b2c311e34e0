package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/require"
)

// readTools asks for the MCP tool list by default, with each switch on and off, and with all that add tools on together.
func readTools(t *testing.T, b build, recorded facts) facts {
	h, all := b.newHome(t), facts{}
	byDefault := h.listTools()
	require.NotEmpty(t, byDefault)
	all.addTools("default", byDefault, true)

	tried := map[string]bool{"default": true}
	try := func(flags string) (added bool) {
		if tried[flags] {
			return false
		}
		tried[flags] = true
		listed := h.listTools(strings.Fields(flags)...)
		all.addTools(flags, listed, encode(listed) != encode(byDefault))
		return len(listed) > len(byDefault)
	}
	var adding []string
	for _, s := range documentedSettings(t, b) {
		if s.isSwitch {
			try("--no-" + s.names[0])
			if try("--" + s.names[0]) {
				adding = append(adding, "--"+s.names[0])
			}
		}
	}
	try(strings.Join(adding, " "))
	try("--slim --no-javascriptEvaluation")
	for _, subject := range recorded.subjects("with ") {
		flags, _, _ := strings.Cut(subject, ": ")
		try(flags)
	}
	return all
}

// listTools returns each tool's input schema. A client that does not start has no tools.
func (h home) listTools(flags ...string) map[string]map[string]any {
	client, err := h.connect(flags...)
	if err != nil {
		return nil
	}
	defer client.Kill()
	// The library's own type for a tool would drop the keywords that it does not know.
	answer, err := client.GetTransport().SendRequest(h.bounded(), transport.JSONRPCRequest{JSONRPC: "2.0", ID: mcp.NewRequestId("list"), Method: "tools/list"})
	require.NoError(h.t, err)
	require.Nil(h.t, answer.Error)
	var listed struct {
		Tools []struct {
			Name        string
			InputSchema map[string]any
		}
	}
	require.NoError(h.t, json.Unmarshal(answer.Result, &listed))
	schemas := map[string]map[string]any{}
	for _, tool := range listed.Tools {
		schemas[tool.Name] = tool.InputSchema
	}
	return schemas
}

// addTools records which tools and arguments the flags give. What an argument accepts is recorded once for all flags.
func (all facts) addTools(flags string, schemas map[string]map[string]any, written bool) {
	for name, schema := range schemas {
		properties, _ := schema["properties"].(map[string]any)
		all[fact{"with " + flags + ": " + name, "takes", strings.Join(slices.Sorted(maps.Keys(properties)), " ")}] = written
		all.addSchema("tool "+name, schema)
	}
}

func (all facts) addSchema(subject string, schema map[string]any) {
	for keyword, value := range schema {
		switch keyword {
		case "description", "title", "examples", "default", "deprecated":
		case "type":
			all.add(subject, keyword, fmt.Sprint(value))
		case "properties":
			for name, property := range value.(map[string]any) {
				all.addSchema(subject+"."+name, property.(map[string]any))
			}
		case "items":
			all.addSchema(subject+"[]", value.(map[string]any))
		case "required":
			for _, name := range value.([]any) {
				all.add(subject, "requires", name.(string))
			}
		case "enum":
			var values []string
			for _, allowed := range value.([]any) {
				values = append(values, strings.ReplaceAll(encode(allowed), " ", `\u0020`)) // one word each
			}
			all.add(subject, keyword, strings.Join(unique(values), " "))
		default:
			if restrictions[keyword] != nil {
				all.add(subject, keyword, encode(value))
			} else {
				all.add(subject, "restricts", keyword+" "+encode(value))
			}
		}
	}
}

// encode is for values that were decoded from JSON, and so cannot fail.
func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
