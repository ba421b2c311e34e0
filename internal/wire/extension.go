package wire

// BridgeVersion counts changes that an older extension or daemon would misread.
const BridgeVersion = 1

// Extension is one Chrome profile, as its extension introduces itself.
type Extension struct {
	Bridge int `json:"bridge"`
	// ID stays for the profile's life. Name is the person's choice, and is what --extension takes.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Run changes when Chrome or the extension starts anew, but not when only its worker does.
	Run     string `json:"run"`
	Browser string `json:"browser"`
	// Build identifies the extension's files, and Host is the binary that Chrome has started.
	Build string `json:"build"`
	Host  string `json:"host"`
}
