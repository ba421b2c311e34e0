// Package reading gives a rendered document as Markdown, and its tables as rows. Scripts, which are sent to a document
// when it is first read, copy what it shows. Finding the article in that copy and writing Markdown are done here.
package reading

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
)

//go:embed js/*.js
var sources embed.FS

var script = sync.OnceValue(func() string {
	var b strings.Builder
	b.WriteString("'use strict';\n")
	names, _ := fs.Glob(sources, "js/*.js") // fails only on a malformed pattern
	for _, name := range names {
		source, _ := sources.ReadFile(name) // cannot fail: embedded, and just listed
		b.Write(source)
	}
	return b.String()
})

// maxAnswer bounds what one script may return, in bytes.
const maxAnswer = 64 << 20

// ErrRemoved means that the element to read is no longer in its document.
var ErrRemoved = errors.New("the element has been removed from the page. Take a new snapshot")

var errTooMuchText = errors.New("the page holds too much text. Read one part of it")

// FrameElement is the script that returns the element of a frame in the document's last answer, given its number.
const FrameElement = "answeredFrame"

// ask runs a script, and fetches its answer in slices, because a large message delays other sessions' replies on the pipe.
func ask[T any](ctx context.Context, w *isolatedworld.World, function string, args ...any) (answer T, err error) {
	isLoaded, err := isolatedworld.Call[bool](ctx, w, "shareWithReading")
	if err == nil && !isLoaded {
		err = w.Run(ctx, script())
	}
	if err != nil {
		return answer, err
	}
	type slice struct {
		Text string `json:"text"`
		More bool   `json:"more"`
	}
	part, err := isolatedworld.Call[slice](ctx, w, function, args...)
	encoded := []byte(part.Text)
	for part.More && err == nil {
		if len(encoded) > maxAnswer {
			return answer, errTooMuchText
		}
		part, err = isolatedworld.Call[slice](ctx, w, "nextReadingSlice")
		encoded = append(encoded, part.Text...)
	}
	if err != nil {
		return answer, err
	}
	return cdp.Decode[T](encoded)
}

// Options choose what is read.
type Options struct {
	// Main asks for the article alone, if there is one.
	Main  bool `json:"main"`
	Links bool `json:"links"`
	// Title keeps an article's headline even if it repeats the document's title.
	Title bool `json:"title"`
}

// FrameMark stands on both sides of a frame's number, at its place in a document's Markdown.
const FrameMark = "\ufdd0"

// Text is what a document or an element shows.
type Text struct {
	Markdown string `json:"-"`
	// IsArticle says that what surrounds the main content is left out.
	IsArticle bool `json:"isArticle"`
	// Notes say what else is left out.
	Notes []string `json:"notes"`
	// ContentFrame is 1 more than the number of a frame that takes up most of the page, or 0.
	ContentFrame int  `json:"contentFrame"`
	IsPDF        bool `json:"isPDF"`
}

// Read reads the element with this id, or for 0 the document, without its frames.
func Read(ctx context.Context, w *isolatedworld.World, id int, options Options) (Text, error) {
	page, err := ask[struct {
		IsGone   bool   `json:"isGone"`
		IsPDF    bool   `json:"isPDF"`
		IsCopied bool   `json:"isCopied"`
		Title    string `json:"title"`
		Nodes    []node `json:"nodes"`
	}](ctx, w, "startReading", id, options.Main)
	if page.IsGone {
		err = ErrRemoved
	}
	if err != nil || !page.IsCopied {
		return Text{IsPDF: page.IsPDF}, err
	}
	content, err := ask[struct {
		Text
		Nodes []node `json:"nodes"`
	}](ctx, w, "finishReading", readableTexts(ctx, page.Title, page.Nodes), options)
	if err != nil {
		return Text{}, err
	}
	content.Markdown, err = toMarkdown(ctx, content.Nodes)
	return content.Text, err
}
