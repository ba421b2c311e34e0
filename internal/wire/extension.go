package wire

// BridgeVersion is incremented on changes that are incompatible with an older extension or daemon.
const BridgeVersion = 1

// Extension describes one Chrome profile, as reported by its extension.
type Extension struct {
	Bridge int `json:"bridge"`
	// ID is fixed for the profile. Name is chosen by the user, and is the value of --extension.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Run changes when Chrome or the extension restarts, but not when only the worker does.
	Run     string `json:"run"`
	Browser string `json:"browser"`
	// Build identifies the extension's files, and Host is the binary that Chrome has started.
	Build string `json:"build"`
	Host  string `json:"host"`
}
