package tools

import "io"

// maxHeapString is far more than V8 keeps of one string.
const maxHeapString = 1 << 20

// heapMasker masks the strings of a heap snapshot. The rest is numbers, which may equal a PIN by chance.
type heapMasker struct {
	to   io.Writer
	mask func(string) string

	inString, isEscaped bool
	unfinished          []byte // the start of a string whose end is still to come
}

func (h *heapMasker) Write(chunk []byte) (int, error) {
	masked := make([]byte, 0, len(chunk))
	for _, b := range chunk {
		isQuote := b == '"' && !h.isEscaped
		if h.isEscaped = b == '\\' && !h.isEscaped; h.inString && (isQuote || len(h.unfinished) == maxHeapString) {
			masked, h.unfinished = append(masked, h.mask(string(h.unfinished))...), h.unfinished[:0]
		}
		if h.inString && !isQuote {
			h.unfinished = append(h.unfinished, b)
		} else {
			masked = append(masked, b)
		}
		h.inString = h.inString != isQuote
	}
	_, err := h.to.Write(masked)
	return len(chunk), err
}
