package tools

import (
	"bytes"
	"io"
)

// maxHeapLine is far more than V8 keeps of one string.
const maxHeapLine = 1 << 20

// heapMasker masks the strings of a heap snapshot, each of which V8 writes on a line of its own.
// The other lines are numbers, which may equal a PIN by chance. Call flush at the end.
type heapMasker struct {
	to   io.Writer
	mask func(string) string
	line []byte // the start of a line whose end is still to come
}

func (h *heapMasker) Write(chunk []byte) (int, error) {
	h.line = append(h.line, chunk...)
	end := bytes.LastIndexByte(h.line, '\n') + 1
	if len(h.line)-end > maxHeapLine {
		end = len(h.line)
	}
	err := h.writeLines(h.line[:end])
	h.line = append(h.line[:0], h.line[end:]...)
	return len(chunk), err
}

func (h *heapMasker) flush() error { return h.writeLines(h.line) }

func (h *heapMasker) writeLines(lines []byte) error {
	masked := make([]byte, 0, len(lines))
	for line := range bytes.Lines(lines) {
		if isString := line[0] == '"' && (bytes.HasSuffix(line, []byte("\",\n")) || bytes.HasSuffix(line, []byte(`"]}`))); isString {
			masked = append(masked, h.mask(string(line))...)
		} else {
			masked = append(masked, line...)
		}
	}
	_, err := h.to.Write(masked)
	return err
}
