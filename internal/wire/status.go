package wire

import "time"

// Status is the daemon at one moment. It is also what `cdmcp-mux status --json` prints.
type Status struct {
	PID      int             `json:"pid"`
	Version  string          `json:"version"`
	Started  time.Time       `json:"started"`
	Socket   string          `json:"socket"`
	Browsers []BrowserStatus `json:"browsers"`
	Sessions []SessionStatus `json:"sessions"`
}

// BrowserStatus is one browser. Its state is "starting", "connecting" or "running".
type BrowserStatus struct {
	State   string `json:"state"`
	PID     int    `json:"pid"`
	Version string `json:"version"`
	Profile string `json:"profile"`
	// Endpoint is the host of a browser that was running already, which has no PID or profile here.
	Endpoint string `json:"endpoint,omitempty"`
	Headless bool   `json:"headless"`
	// Contexts and Tabs are Chrome's own counts, spares included; -1 if it did not answer.
	Contexts int `json:"contexts"`
	Tabs     int `json:"tabs"`
}

// SessionStatus is one client.
type SessionStatus struct {
	ID       string       `json:"id"`
	Name     string       `json:"name"`
	Client   string       `json:"client"`
	Storage  string       `json:"storage"`
	Cwd      string       `json:"cwd"`
	Started  time.Time    `json:"started"`
	LastCall *CallStatus  `json:"lastCall,omitempty"`
	Pages    []PageStatus `json:"pages"`
}

// CallStatus is the call that a session started last.
type CallStatus struct {
	Tool    string    `json:"tool"`
	Started time.Time `json:"started"`
	Running bool      `json:"running"`
}

// PageStatus is one page, under its session's id.
type PageStatus struct {
	ID       int    `json:"id"`
	URL      string `json:"url"`
	Title    string `json:"title"`
	Selected bool   `json:"selected"`
}
