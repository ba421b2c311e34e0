package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cdmcp-mux/internal/policy/files"
)

// fileVersion is the newest version of the configuration format. A file without "version" is version 1.
const fileVersion = "1"

// fromFile reads the named configuration file. It defaults to chrome-devtools-mcp's file, because the user may rely on its restrictions.
func fromFile(file string) ([]setting, error) {
	if file == "" {
		if file = devtoolsMCPFile(); file == "" {
			return nil, nil
		}
	}
	file, err := absolute(file)
	if err != nil {
		return nil, fmt.Errorf("--config %w", err)
	}
	content, err := files.ReadText(file)
	if err != nil {
		return nil, fmt.Errorf("the configuration file cannot be read: %w", err)
	}
	var values map[string]json.RawMessage
	if err := json.Unmarshal(content, &values); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := files.LineAt(content, syntax.Offset)
			return nil, fmt.Errorf("%s, line %d: %w. It must be plain JSON, without comments or trailing commas", file, line, err)
		}
		return nil, fmt.Errorf(`%s must hold one JSON object, such as {"headless": true}`, file)
	}
	if version, ok := values["version"]; ok && strings.TrimSuffix(scalar(version), ".0") != fileVersion {
		return nil, fmt.Errorf("%s has version %s, and this cdmcp-mux reads version %s. Upgrade it", file, version, fileVersion)
	}
	delete(values, "version")
	delete(values, "$schema")
	return fileSettings(file, values)
}

func fileSettings(file string, values map[string]json.RawMessage) (settings []setting, err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		source := fmt.Sprintf("%s: %q", file, key)
		flag := lookup(key)
		if flag == nil || flag.Name == configFlag {
			return nil, fmt.Errorf("%s is not a setting. See cdmcp-mux --help", source)
		}
		var list []json.RawMessage // null, which means unset, decodes to no values
		if json.Unmarshal(values[key], &list) != nil {
			list = []json.RawMessage{values[key]}
		}
		if len(list) > 1 && !flag.List {
			return nil, fmt.Errorf("%s takes one value, not a list", source)
		}
		for _, value := range list {
			settings = append(settings, setting{flag, scalar(value), source})
		}
	}
	return settings, nil
}

// scalar formats a JSON value as a command-line value.
func scalar(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func devtoolsMCPFile() string {
	if os.Getenv("CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY") != "" {
		return ""
	}
	home, _ := os.UserHomeDir() // on failure, the path is relative and is skipped
	global := filepath.Join(home, ".config", "cd4a", "config.json")
	if runtime.GOOS == "windows" {
		global = filepath.Join(os.Getenv("LOCALAPPDATA"), "Google", "cd4a", "config.json")
	} else if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		global = filepath.Join(dir, "cd4a", "config.json")
	}
	for _, file := range []string{filepath.Join(os.Getenv("PLUGIN_DATA"), "cd4a.config.json"), global} {
		if info, err := os.Stat(file); err == nil && filepath.IsAbs(file) && info.Mode().IsRegular() {
			return file
		}
	}
	return ""
}
