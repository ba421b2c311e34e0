package wire

import "encoding/json"

// Call is one shell command: a tool call and its command-line options.
type Call struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
	Tab       string         `json:"tab,omitempty"`
	Diff      bool           `json:"diff,omitempty"`
	Quiet     bool           `json:"quiet,omitempty"`
	// Expect is a verdict that does not count as a failure for this call.
	Expect string `json:"expect,omitempty"`
	// OnlyTypes keeps a fill from choosing in an autocomplete, since the next step does.
	OnlyTypes bool `json:"onlyTypes,omitempty"`
	// SignsInNext means that the next steps enter a stored secret, so a sign-in at which one works is no failure.
	SignsInNext bool `json:"signsInNext,omitempty"`
	// WaitForTarget makes the call wait for a target that is not on the page yet.
	WaitForTarget bool `json:"patient,omitempty"`
}

// ControlRequest is a control request: a command from the user that is not available as a tool.
type ControlRequest struct {
	Action  Action `json:"action"`
	Session string `json:"session,omitempty"` // by id or name
	Site    string `json:"site,omitempty"`
	URL     string `json:"url,omitempty"`
	File    string `json:"file,omitempty"`
	// Scenario names a recording.
	Scenario string `json:"scenario,omitempty"`
	// All selects every session.
	All bool `json:"all,omitempty"`
	// KeepLogins applies to Resume.
	KeepLogins bool `json:"keepLogins,omitempty"`
}

// Action is what a ControlRequest asks for.
type Action string

// The actions.
const (
	EndShell         Action = "end"
	SignIn           Action = "login"
	SaveLogins       Action = "login-from"
	ListLogins       Action = "login-list"
	ImportLogins     Action = "login-import"
	ExportLogins     Action = "login-export"
	ShareLogin       Action = "login-share"
	UnshareLogin     Action = "login-unshare"
	SignOut          Action = "logout"
	OpenEndpoint     Action = "cdp-url"
	Eject            Action = "eject"
	Resume           Action = "resume"
	AllowSite        Action = "sites-allow"
	DenySite         Action = "sites-deny"
	ForgetSite       Action = "sites-forget"
	ListSites        Action = "sites-list"
	OpenDashboard    Action = "dashboard"
	ListExtensions   Action = "extension-list"
	StartRecording   Action = "record-start"
	PauseRecording   Action = "record-pause"
	ResumeRecording  Action = "record-resume"
	StopRecording    Action = "record-stop"
	DiscardRecording Action = "record-discard"
)

// Answer is a line from the daemon about a Call or a ControlRequest. The last one has the result.
type Answer struct {
	Progress string  `json:"progress,omitempty"`
	Result   *Result `json:"result,omitempty"`
}

// Result is the outcome of a Call or a ControlRequest. It is also what --json prints.
type Result struct {
	Session string `json:"session,omitempty"`
	Tool    string `json:"tool,omitempty"`
	// Line is the step's line number in a batch script.
	Line    int    `json:"line,omitempty"`
	Text    string `json:"text"`
	IsError bool   `json:"isError"`
	Verdict string `json:"verdict,omitempty"`
	// Images are the paths of the result's saved images.
	Images []string `json:"images,omitempty"`
	// Data is a control request's machine-readable result.
	Data     json.RawMessage `json:"data,omitempty"`
	ExitCode int             `json:"exitCode"`
}

// Exit codes.
const (
	ExitError      = 1
	ExitUsage      = 2
	ExitNeedsHuman = 3
	ExitBlocked    = 4
)

// Failed converts an error to a Result.
func Failed(code int, err error) *Result {
	return &Result{Text: "Error: " + err.Error(), IsError: true, ExitCode: code}
}
