package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"cdmcp-mux/internal/wire"
)

const callVerb = "call"

// Usage returns the verb and its positional arguments.
func (v *Verb) Usage() string {
	if v.Name == callVerb {
		return "call [TOOL] [JSON | NAME=VALUE...]"
	}
	words := []string{v.Name}
	if v.onPage {
		words = append(words, "[TAB]")
	}
	for _, s := range v.slots {
		switch {
		case s.optional:
			words = append(words, "["+s.label+"]")
		case s.rest:
			words = append(words, s.label+"...")
		default:
			words = append(words, s.label)
		}
	}
	return strings.Join(words, " ")
}

// AddFlags defines the verb's flags.
func (v *Verb) AddFlags(flags *pflag.FlagSet) {
	for _, o := range v.options {
		if o.value == "" {
			flags.BoolP(o.name, o.short, false, o.help)
		} else {
			flags.StringP(o.name, o.short, "", o.help+" (`"+o.value+"`)")
		}
	}
	if v.acts {
		flags.Bool("diff", false, "Print what this changed in the page")
	}
	if v.Name == callVerb {
		flags.String("tab", "", "Pick the tab by its id or a part of its `URL`")
	}
	flags.String("expect", "", "Treat this `VERDICT` as success: exit with 0, and continue a script")
	flags.Bool("trusted", false, "")
	flags.Lookup("trusted").Hidden = true // no effect: input is always trusted
}

// Call turns the verb's words and parsed flags into a call.
func (v *Verb) Call(words []string, flags *pflag.FlagSet) (call wire.Call, err error) {
	call.Tool = v.tool
	if v.Name == callVerb {
		call, err = genericCall(words)
		call.Tab, _ = flags.GetString("tab")
	} else {
		call.Tab, call.Arguments, err = v.parseArgs(words)
	}
	if err != nil {
		return call, err
	}
	for _, o := range v.options {
		switch flag := flags.Lookup(o.name); {
		case !flag.Changed || o.value == "" && flag.Value.String() == "false":
		case o.value != "":
			call.Arguments[o.field] = flag.Value.String()
		case o.sets != nil:
			call.Arguments[o.field] = o.sets
		default:
			call.Arguments[o.field] = true
		}
	}
	if v.acts {
		call.Diff, _ = flags.GetBool("diff")
	}
	call.Expect, _ = flags.GetString("expect")
	if v.toToolCall != nil {
		v.toToolCall(&call)
	}
	return call, nil
}

// parseArgs binds the positional arguments. The first one selects a tab only if they do not fit the verb otherwise.
func (v *Verb) parseArgs(words []string) (tab string, arguments map[string]any, err error) {
	if arguments, ok := v.fill(words); ok {
		return "", arguments, nil
	}
	if v.onPage && len(words) > 0 && !isTarget(words[0]) {
		if arguments, ok := v.fill(words[1:]); ok {
			return words[0], arguments, nil
		}
	}
	usage := "usage: " + v.Usage() + ". Put a text with spaces in quotes"
	if slices.ContainsFunc(v.slots, func(s slot) bool { return s.label == "TARGET" }) {
		usage += `; a TARGET is a ref such as @e14, or a role and name such as 'button "Order"'`
	}
	return "", nil, errors.New(usage)
}

func (v *Verb) fill(words []string) (arguments map[string]any, ok bool) {
	arguments = map[string]any{}
	for _, s := range v.slots {
		switch {
		case len(words) == 0 || s.fits != nil && !s.fits(words[0]):
			if !s.optional {
				return nil, false
			}
		case s.rest:
			arguments[s.field], words = words, nil
		default:
			arguments[s.field], words = words[0], words[1:]
		}
	}
	return arguments, len(words) == 0
}

func genericCall(words []string) (wire.Call, error) {
	if len(words) == 0 {
		return wire.Call{}, errors.New("usage: call TOOL [JSON | NAME=VALUE...]")
	}
	call := wire.Call{Tool: words[0], Arguments: map[string]any{}}
	for _, word := range words[1:] {
		name, value, isPair := strings.Cut(word, "=")
		if isPair && !strings.ContainsAny(name, `{"`) {
			call.Arguments[name] = value
		} else if err := json.Unmarshal([]byte(word), &call.Arguments); err != nil || call.Arguments == nil {
			return call, fmt.Errorf(`the arguments of %s must be a JSON object such as '{"url": "about:blank"}', or NAME=VALUE words`, call.Tool)
		}
	}
	return call, nil
}
