package wire

import "time"

// Status is the daemon at one moment. It is also what `cdmcp-mux status --json` prints.
type Status struct {
	PID        int       `json:"pid"`
	Version    string    `json:"version"`
	Started    time.Time `json:"started"`
	Socket     string    `json:"socket"`
	Goroutines int       `json:"goroutines"`
	// HeapBytes is what was alive at the daemon's last garbage collection.
	HeapBytes uint64          `json:"heapBytes"`
	Browsers  []BrowserStatus `json:"browsers"`
	Sessions  []SessionStatus `json:"sessions"`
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
	Oversight
}

// Oversight is what a person needs to know of a session to help it or stop it.
type Oversight struct {
	Color string `json:"color"` // as #rrggbb
	// Ejected says that the person has taken over.
	Ejected bool `json:"ejected"`
	// Left says that its client has gone, and it stays only for the person's sake.
	Left bool `json:"left"`
	// CanKeepLogins says that what it signs in to would be lost with it.
	CanKeepLogins bool       `json:"canKeepLogins"`
	HandOffs      []HandOff  `json:"handOffs"`
	Questions     []Question `json:"questions"`
	// Recent is its last calls, oldest first, without their secrets.
	Recent []RecentCall `json:"recent"`
}

// NeedsPerson reports whether the session waits for help or for an answer.
func (o Oversight) NeedsPerson() bool { return len(o.HandOffs)+len(o.Questions) > 0 }

// HandOff is a page at which an agent waits for a person.
type HandOff struct {
	Page   int       `json:"page"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
}

// Question asks whether agents may use a site.
type Question struct {
	Site  string    `json:"site"`
	URL   string    `json:"url"`
	Since time.Time `json:"since"`
}

// RecentCall is a call, spelled as a shell command. Call, Status and Verdict are as in the journal.
type RecentCall struct {
	Call    int       `json:"call"`
	Command string    `json:"command"`
	Page    int       `json:"page,omitempty"`
	Started time.Time `json:"started"`
	Status  string    `json:"status"`
	Verdict string    `json:"verdict,omitempty"`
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
