// Package scenario keeps named batch scripts in the state folder.
package scenario

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/replay/script"
)

const (
	suffix       = ".batch"
	maxScenarios = 200
	maxSize      = 16 << 20
)

// Scenario is a script with a name.
type Scenario struct {
	Name      string            `json:"name"`
	Path      string            `json:"path"`
	Variables []script.Variable `json:"variables"`
	// Problem says why a listed scenario cannot be read.
	Problem string `json:"problem,omitempty"`
	Source  string `json:"-"`
}

var (
	safeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN._-]{0,59}$`) })
	// deviceName matches Windows' reserved device names.
	deviceName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`) })
	// createMu makes the name check and the write atomic. A mutex suffices, because only the daemon creates scenarios.
	createMu sync.Mutex
)

func folder() string { return filepath.Join(paths.State(), "scenarios") }

func pathOf(name string) (string, error) {
	if !safeName().MatchString(name) || deviceName().MatchString(name) {
		return "", fmt.Errorf("%q cannot be a scenario's name. Use up to 60 letters, digits, dots, dashes and underscores", text.Cut(name, 80, "…"))
	}
	return filepath.Join(folder(), name+suffix), nil
}

func names() (found []string, _ error) {
	entries, err := os.ReadDir(folder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), suffix); ok && !entry.IsDir() && safeName().MatchString(name) {
			found = append(found, name)
		}
	}
	return found, err
}

func explain(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no scenario %s. See them with list_scenarios, or cdmcp-mux scenario list", name)
	}
	return err
}

// CheckFree returns an error if no scenario can be created under this name.
func CheckFree(name string) error {
	if _, err := pathOf(name); err != nil {
		return err
	}
	taken, err := names()
	switch {
	case slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }): // some file systems ignore case
		return fmt.Errorf("there is a scenario %s already. Choose another name, or run cdmcp-mux scenario delete %[1]s", name)
	case len(taken) >= maxScenarios:
		return fmt.Errorf("there are %d scenarios, which is the limit. Remove one with cdmcp-mux scenario delete", len(taken))
	}
	return err
}

// Create stores a new scenario, and never replaces one.
func Create(name, source string) (path string, err error) {
	createMu.Lock()
	defer createMu.Unlock()
	if err := CheckFree(name); err != nil {
		return "", err
	}
	path, _ = pathOf(name) // just checked
	return path, files.Save(path, []byte(source))
}

// Read loads a scenario from its file.
func Read(name string) (s Scenario, err error) {
	s.Name = name
	if s.Path, err = pathOf(name); err != nil {
		return s, err
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return s, explain(name, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(files.Text(file), maxSize+1))
	if len(content) > maxSize {
		return s, fmt.Errorf("%s is larger than %d MB. Split it", s.Path, maxSize>>20)
	}
	s.Source = string(content)
	s.Variables = append([]script.Variable{}, script.Variables(s.Source)...)
	return s, err
}

// List returns the scenarios by name, without their sources.
func List() ([]Scenario, error) {
	found, err := names()
	all := []Scenario{}
	for _, name := range found {
		s, err := Read(name)
		if s.Source = ""; err != nil {
			s.Problem = err.Error()
		}
		all = append(all, s)
	}
	return all, err
}

// Delete removes a scenario's file.
func Delete(name string) error {
	path, err := pathOf(name)
	if err != nil {
		return err
	}
	return explain(name, os.Remove(path))
}

// None is the message for an empty list of scenarios.
const None = "There are no scenarios. The user records one in the extension's popup, or with cdmcp-mux record start NAME."

// String is the name and the variables, with the optional ones in brackets.
func (s Scenario) String() string {
	words := []string{s.Name}
	for _, v := range s.Variables {
		if v.Required {
			words = append(words, v.Name+"=…")
		} else {
			words = append(words, "["+v.Name+"=…]")
		}
	}
	if s.Problem != "" {
		words = append(words, "cannot be read:", s.Problem)
	}
	return text.Line(strings.Join(words, " "))
}

// Steps parses the script with these NAME=VALUE assignments. The last assignment to a name wins.
// An unknown name is an error, because a typo would otherwise send the default value to a site.
func (s Scenario) Steps(assignments []string) ([]script.Step, error) {
	given := map[string]bool{}
	for i, assignment := range assignments {
		name, _, isPair := strings.Cut(assignment, "=")
		if given[name] = true; !isPair || !slices.ContainsFunc(s.Variables, func(v script.Variable) bool { return v.Name == name }) {
			return nil, fmt.Errorf("variable number %d is not NAME=VALUE with a name that the scenario has. It takes: %s", i+1, s)
		}
	}
	var missing []string
	for _, v := range s.Variables {
		if v.Required && !given[v.Name] {
			missing = append(missing, v.Name)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("the scenario needs %s. Give each as NAME=VALUE", strings.Join(missing, ", "))
	}
	steps, err := script.Parse(s.Source, 1, assignments)
	if err == nil && len(steps) == 0 {
		err = errors.New("it has no command")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	return steps, nil
}
