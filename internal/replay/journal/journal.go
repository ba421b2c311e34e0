// Package journal records every call, without its secrets, in a ring of two files of JSON lines.
//
// A call is written twice under one id: as it starts, and as it ends.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	version = 1
	// maxFile is the size at which a file becomes the older of the two.
	maxFile = 4 << 20
	// maxEntry keeps one huge script from pushing out the rest.
	maxEntry = 64 << 10
)

// Status is how far a call has come.
type Status string

// The statuses.
const (
	Running   Status = "running"
	OK        Status = "ok"
	Failed    Status = "error"
	Cancelled Status = "cancelled"
	// Interrupted is never written: it is a running call whose daemon has gone.
	Interrupted Status = "interrupted"
)

// Entry is one call.
type Entry struct {
	Version int `json:"v"`
	// Run tells daemons apart, whose session ids and call numbers each start at 1.
	Run     string    `json:"run"`
	Call    int       `json:"call"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Name    string    `json:"name"`
	Tool    string    `json:"tool"`
	// Arguments name elements by role and name, and have masks for what was removed. They are null if they were not kept.
	Arguments map[string]any `json:"arguments"`
	Page      int            `json:"page,omitempty"`
	// Aside says that the page was not the selected one.
	Aside bool `json:"aside,omitempty"`
	// Done counts the fields of a form that were filled.
	Done int `json:"done,omitempty"`
	// Opened are the popups of which the result told.
	Opened       []int  `json:"opened,omitempty"`
	Status       Status `json:"status"`
	Verdict      string `json:"verdict,omitempty"`
	Error        string `json:"error,omitempty"`
	Milliseconds int64  `json:"ms"`
}

// RunOf names the daemon that started at this time.
func RunOf(started time.Time) string { return fmt.Sprintf("%x", started.UnixMicro()) }

// Writer appends to the journal. A failure to write costs an entry, never a call.
type Writer struct {
	path, run string

	mu    sync.Mutex // guards the fields below, and the files
	calls int
	file  *os.File // nil until the first entry, and after a failure
	size  int64
}

// NewWriter returns the writer of the daemon that started at this time.
func NewWriter(path string, started time.Time) *Writer {
	return &Writer{path: path, run: RunOf(started)}
}

// Write records the entry as it is now. At its first time, the entry gets its number.
func (w *Writer) Write(e *Entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.Call == 0 {
		w.calls++
		e.Version, e.Run, e.Call = version, w.run, w.calls
	}
	line, err := encode(*e)
	if err == nil && (w.file == nil || w.size >= maxFile) {
		err = w.open()
	}
	if err != nil {
		return err
	}
	written, err := w.file.Write(line)
	if w.size += int64(written); err != nil {
		w.closeFile()
	}
	return err
}

func encode(e Entry) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	if line.Len() > maxEntry && e.Arguments != nil {
		e.Arguments = nil
		return encode(e)
	}
	return line.Bytes(), err
}

// open turns a full file over, and starts on a new line, since the last writer may have died within one.
func (w *Writer) open() (err error) {
	w.closeFile()
	w.size = 0
	if info, err := os.Stat(w.path); err == nil && info.Size() < maxFile {
		w.size = info.Size()
	} else if err == nil {
		if err := os.Rename(w.path, older(w.path)); err != nil {
			return err
		}
	}
	if w.file, err = os.OpenFile(w.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	var last [1]byte
	if _, err := w.file.ReadAt(last[:], w.size-1); err == nil && last[0] != '\n' {
		if _, err := w.file.WriteString("\n"); err != nil {
			w.closeFile()
			return err
		}
	}
	return nil
}

func (w *Writer) closeFile() {
	if w.file != nil {
		_ = w.file.Close() // every line went out as it was written
		w.file = nil
	}
}

// Close lets go of the file.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeFile()
}

func older(path string) string { return path + ".1" }

// ReadOlder returns the lines of the file that was turned over last.
func ReadOlder(path string) ([]string, error) {
	content, err := os.ReadFile(older(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Split(string(content), "\n"), err
}

// Parse returns each call once, in its latest state and in the order in which the calls started. Torn lines are passed over.
func Parse(lines []string) (entries []Entry) {
	type key struct {
		run  string
		call int
	}
	places := map[key]int{}
	for _, line := range lines {
		var e Entry
		if json.Unmarshal([]byte(line), &e) != nil || e.Version != version {
			continue
		}
		if i, known := places[key{e.Run, e.Call}]; known {
			entries[i] = e
		} else {
			places[key{e.Run, e.Call}], entries = len(entries), append(entries, e)
		}
	}
	return entries
}
