package cdp

import (
	"bytes"
	"fmt"
	"regexp"
	"sync"
)

const (
	// maxEvent is the largest event that is passed on whole. A page decides how large its events are.
	maxEvent = 8 << 20
	// maxReply is the most that Chrome sends in one WebSocket message.
	maxReply = 256 << 20
	// headSize is enough of a message to tell an event from a reply.
	headSize = 512
)

var heads = sync.OnceValue(func() (h struct{ event, reply *regexp.Regexp }) {
	const start = `^\s*{\s*(?:"sessionId"\s*:\s*"[^"]*"\s*,\s*)?`
	h.event, h.reply = regexp.MustCompile(start+`"(?:method|params)"`), regexp.MustCompile(start+`"id"\s*:\s*(\d+)`)
	return h
})

// MessageBuffer collects one message from a browser, as it arrives, in bounded memory.
// It truncates an oversized event, and turns an oversized reply into an error.
type MessageBuffer struct {
	head      []byte // valid once size exceeds maxEvent
	parts     [][]byte
	size      int
	truncator *truncator // replaces parts, for an oversized event
}

// Write adds the next part of the message. It never fails.
func (b *MessageBuffer) Write(part []byte) (int, error) {
	b.size += len(part)
	switch {
	case b.truncator != nil:
		b.truncator.write(part)
	case b.size > maxReply:
		b.parts = nil
	default:
		b.parts = append(b.parts, bytes.Clone(part))
		if b.size > maxEvent && b.head == nil {
			b.truncateIfEvent()
		}
	}
	return len(part), nil
}

func (b *MessageBuffer) truncateIfEvent() {
	for _, part := range b.parts {
		b.head = append(b.head, part[:min(len(part), headSize-len(b.head))]...)
	}
	if heads().event.Match(b.head) {
		b.truncator = new(truncator)
		for _, part := range b.parts {
			b.truncator.write(part)
		}
		b.parts = nil
	}
}

// Bytes returns the message. One of which nothing can be kept becomes {}, which no session handles.
func (b *MessageBuffer) Bytes() []byte {
	switch {
	case b.truncator != nil && !b.truncator.overflowed():
		return b.truncator.out
	case b.truncator != nil || b.size > maxReply:
		if id := heads().reply.FindSubmatch(b.head); id != nil {
			return fmt.Appendf(nil, `{"id":%s,"error":{"message":"the result has %d MiB, and the limit is %d. Ask for less at a time"}}`, id[1], b.size>>20, maxReply>>20)
		}
		return []byte("{}")
	case len(b.parts) == 1:
		return b.parts[0]
	}
	return bytes.Join(b.parts, nil)
}
