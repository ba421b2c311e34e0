package cdpproxy

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
)

// scrubber redacts the events without a frame, in a renderer that may also host others' tabs. They include tasks and CPU samples, so they cannot be dropped.
type scrubber struct {
	urls   map[string]bool // the URLs in the page's own events
	shared bool            // another tab has events in the renderer
}

// pageTexts are the arguments that hold page content without identifying the page.
var pageTexts = []string{"sourceText", "mark_name"}

// sensitiveMarkers are a quick test that avoids decoding most events again.
var sensitiveMarkers = append([]string{"://", `:\/\/`, `"data:`}, pageTexts...)

func newScrubber(trace io.ReadSeeker, frames map[string]bool, renderers map[int]bool) (*scrubber, error) {
	s := &scrubber{urls: map[string]bool{}}
	return s, eachEvent(trace, func(e *traceEvent, encoded jsonv2.Value) {
		if frame := e.frame(); frames[frame] || e.Name == "TracingStartedInBrowser" {
			s.collectURLs(decodeIfSensitive(encoded))
		} else if frame != "" && renderers[e.PID] {
			s.shared = true
		}
	})
}

// decodeIfSensitive returns nil for an event without URLs or page content.
func decodeIfSensitive(encoded jsonv2.Value) (event any) {
	if slices.ContainsFunc(sensitiveMarkers, func(sign string) bool { return bytes.Contains(encoded, []byte(sign)) }) {
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()        // ids have more digits than a float
		_ = decoder.Decode(&event) // it has been decoded before
	}
	return event
}

func holdsURL(text string) bool {
	return strings.Contains(text, "://") || strings.HasPrefix(text, "data:")
}

func (s *scrubber) collectURLs(value any) {
	switch v := value.(type) {
	case string:
		if holdsURL(v) {
			s.urls[v] = true
		}
	case []any:
		for _, item := range v {
			s.collectURLs(item)
		}
	case map[string]any:
		for _, item := range v {
			s.collectURLs(item)
		}
	}
}

func (s *scrubber) foreign(text string) bool { return holdsURL(text) && !s.urls[text] }

// event returns the redacted event, or false if it must be dropped.
func (s *scrubber) event(e *traceEvent, encoded jsonv2.Value) (jsonv2.Value, bool) {
	namedByPage := strings.Contains(e.Categories, "blink.user_timing") || strings.Contains(e.Categories, "blink.console")
	if namedByPage && s.shared {
		return nil, false
	}
	event := decodeIfSensitive(encoded)
	if event == nil {
		return encoded, true
	}
	cleared, err := json.Marshal(s.blank(event))
	return cleared, err == nil
}

func (s *scrubber) blank(value any) any {
	switch v := value.(type) {
	case string:
		if s.foreign(v) {
			return ""
		}
	case []any:
		for i, item := range v {
			v[i] = s.blank(item)
		}
	case map[string]any:
		url, _ := v["url"].(string)
		for name, item := range v {
			if v[name] = s.blank(item); slices.Contains(pageTexts, name) || name == "functionName" && s.foreign(url) {
				v[name] = ""
			}
		}
	}
	return value
}
