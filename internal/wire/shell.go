package wire

import "encoding/json"

// Call is one command of a shell: a tool, with what the command line adds.
type Call struct {
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
	Tab       string         `json:"tab,omitempty"`
	Diff      bool           `json:"diff,omitempty"`
	// Expect is a verdict that is no failure here.
	Expect  string `json:"expect,omitempty"`
	Patient bool   `json:"patient,omitempty"`
}

// Order is a command of the person's, which no tool can give.
type Order struct {
	Action  Action `json:"action"`
	Session string `json:"session,omitempty"` // by id or name
	Site    string `json:"site,omitempty"`
	URL     string `json:"url,omitempty"`
	File    string `json:"file,omitempty"`
	// Scenario names a recording.
	Scenario string `json:"scenario,omitempty"`
	// All stands for every session.
	All bool `json:"all,omitempty"`
	// KeepLogins goes with Resume.
	KeepLogins bool `json:"keepLogins,omitempty"`
}

// Action is what an Order asks for.
type Action string

// The actions.
const (
	EndShell         Action = "end"
	SignIn           Action = "login"
	SaveLogins       Action = "login-from"
	ListLogins       Action = "login-list"
	ImportLogins     Action = "login-import"
	ExportLogins     Action = "login-export"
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

// Answer is a line from the daemon about a Call or an Order. The last one has the result.
type Answer struct {
	Progress string  `json:"progress,omitempty"`
	Result   *Result `json:"result,omitempty"`
}

// Result is how a Call or an Order has ended. It is also what --json prints.
type Result struct {
	Session string `json:"session,omitempty"`
	Tool    string `json:"tool,omitempty"`
	// Line is the step's, in a batch.
	Line    int    `json:"line,omitempty"`
	Text    string `json:"text"`
	IsError bool   `json:"isError"`
	Verdict string `json:"verdict,omitempty"`
	// Images are the files to which the result's pictures were saved.
	Images []string `json:"images,omitempty"`
	// Data is an order's result for programs.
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

// Failed is the result of an error.
func Failed(code int, err error) *Result {
	return &Result{Text: "Error: " + err.Error(), IsError: true, ExitCode: code}
}
