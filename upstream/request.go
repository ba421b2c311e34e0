package upstream

import (
	"fmt"
	"path/filepath"
	"slices"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/browser/chrome"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/wire"
)

// Request is the browser that a client asks for.
type Request struct {
	Launch config.Launch
	Client wire.Environment
}

// plan is a request with what the disk says about it, looked up once.
type plan struct {
	Request
	command chrome.Command // its Profile is valid even with an err
	err     error          // why the browser cannot be launched; one that runs may still be joined
}

func (r Request) plan() plan {
	executable, err := r.findExecutable()
	profile := r.profileFor(executable)
	for _, daily := range chrome.DailyProfiles() {
		if sameFile(daily.Dir, profile) {
			err = fmt.Errorf("%s is your everyday %s profile, whose logins a launch for automation could destroy. Use --autoConnect to join that browser", daily.Dir, daily.Name)
			break
		}
	}
	return plan{Request: r, err: err, command: chrome.Command{
		Executable:  executable,
		Profile:     profile,
		OwnsProfile: r.Launch.UserDataDir == "",
		Headless:    r.headless(),
		Args:        r.Launch.Args,
		IgnoreArgs:  r.Launch.IgnoreArgs,
		Env:         r.Client.Display,
	}}
}

// Profile is the user data folder in which the browser is launched.
func (r Request) Profile() string {
	executable, _ := r.findExecutable() // without one, it is the usual folder
	return r.profileFor(executable)
}

func (r Request) findExecutable() (string, error) {
	return chrome.Find(r.Launch.Executable, r.Launch.Channel, r.Client.Path)
}

func (r Request) profileFor(executable string) string {
	if r.Launch.UserDataDir != "" {
		return r.Launch.UserDataDir
	}
	name := r.Launch.Profile
	if r.Launch.Channel != "stable" { // an older build cannot open a newer one's profile
		name += "@" + r.Launch.Channel
	}
	if executable != "" && chrome.IsSnap(executable) {
		return filepath.Join(paths.SnapProfiles(), name)
	}
	return paths.Profile(name)
}

func (r Request) headless() bool {
	if r.Launch.Headless != nil {
		return *r.Launch.Headless
	}
	return !r.Client.HasDisplay()
}

func sameLaunch(a, b chrome.Command) bool {
	return sameFile(a.Executable, b.Executable) && a.Headless == b.Headless &&
		slices.Equal(a.Args, b.Args) && slices.Equal(a.IgnoreArgs, b.IgnoreArgs)
}

func sameFile(a, b string) bool {
	realA, errA := filepath.EvalSymlinks(a)
	realB, errB := filepath.EvalSymlinks(b)
	return a == b || errA == nil && errB == nil && realA == realB
}

// conflict says what the running browser lacks of what the client asked for
// by name. What the client left open is no conflict.
func (p plan) conflict(running chrome.Command) string {
	if p.Launch.Executable != "" || p.Launch.Channel != "stable" {
		if p.err != nil || !sameFile(p.command.Executable, running.Executable) {
			return "it is " + running.Executable + ", not the browser that this client names"
		}
	}
	if p.Launch.Headless != nil && !*p.Launch.Headless && running.Headless {
		return "it is headless"
	}
	if arg, ok := firstMissing(p.Launch.Args, running.Args); ok {
		return fmt.Sprintf("it runs without --chromeArg=%s", arg)
	}
	if arg, ok := firstMissing(p.Launch.IgnoreArgs, running.IgnoreArgs); ok {
		return fmt.Sprintf("it runs without --ignoreDefaultChromeArg=%s", arg)
	}
	return ""
}

func firstMissing(wanted, present []string) (string, bool) {
	for _, arg := range wanted {
		if !slices.Contains(present, arg) {
			return arg, true
		}
	}
	return "", false
}

func (r Request) notice(running chrome.Command) string {
	_, moreArgs := firstMissing(running.Args, r.Launch.Args)
	switch {
	case r.headless() && !running.Headless:
		return "the browser is visible, not headless, because another session started it so."
	case !r.headless() && running.Headless:
		return "the browser is headless, because another session started it so."
	case r.Launch.Headless == nil && running.Headless:
		return "the browser is headless, because this client has no display (DISPLAY and WAYLAND_DISPLAY are unset)."
	case moreArgs:
		return "the browser runs with another session's --chromeArg."
	}
	return ""
}
