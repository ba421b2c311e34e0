package pagelog

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/network"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/htmlindex"

	"cdmcp-mux/internal/browser/cdp"
)

const byteOrderMark = "\ufeff"

// Body is the body of a request or a response.
type Body struct {
	// Bytes is what was sent, after decompression, unless Caveat says otherwise.
	Bytes  []byte
	Caveat string
	// Readable is the same with text in UTF-8.
	Readable []byte
}

// MissingBody is the reason why a body is unavailable.
type MissingBody string

func (m MissingBody) Error() string { return string(m) }

// RequestBody fetches the request's body from Chrome.
func (r *Request) RequestBody(ctx context.Context) (Body, error) {
	sent, err := cdp.Call(ctx, r.Session, network.GetRequestPostData, network.GetRequestPostDataParams{RequestID: r.ChromeID})
	body := Body{Bytes: sent.PostData, Readable: sent.PostData}
	if size, err := strconv.Atoi(r.RequestHeader("content-length")); err == nil && size != len(body.Bytes) {
		body.Caveat = fmt.Sprintf("these are %d bytes, not the %d that were sent: Chrome does not keep the contents of uploaded files", len(body.Bytes), size)
	}
	return body, err
}

// ResponseBody fetches the response's body from Chrome.
func (r *Request) ResponseBody(ctx context.Context) (Body, error) {
	if !r.Finished {
		return Body{}, MissingBody("not available until the page has read it to its end")
	}
	received, err := cdp.Call(ctx, r.Session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: r.ChromeID})
	if err != nil {
		return Body{}, err
	}
	kept := received.Body
	mediaType, parameters, _ := mime.ParseMediaType(r.ResponseHeader("content-type")) // on failure, both are empty
	switch {
	case r.ResponseHeader("content-length") == "0" || r.Status == http.StatusNoContent || r.Method == http.MethodHead:
		return Body{Bytes: kept, Readable: kept}, nil
	case r.Type == "document" && strings.HasSuffix(mediaType, "/pdf") && len(kept) != r.responseSize():
		return Body{}, MissingBody("not available: Chrome gives a PDF to its viewer, and keeps no copy. Have a page of its site run fetch(url).then(r => r.arrayBuffer()), and save that request")
	case len(kept) == 0:
		return Body{}, MissingBody("not available: Chrome does not keep a body that the page reads as a blob")
	}
	body := Body{Readable: kept}
	body.Bytes, body.Caveat = restore(kept, r.responseSize(), r.likelyCharsets(mediaType, parameters["charset"], kept))
	if utf8.Valid(body.Bytes) && !bytes.ContainsRune(body.Bytes, 0) { // Chrome reads plain text without a charset as Latin-1
		body.Readable = bytes.TrimPrefix(body.Bytes, []byte(byteOrderMark))
	}
	return body, nil
}

// responseSize is the number of bytes in the body after decompression, or 0 if it is unknown.
func (r *Request) responseSize() int {
	if size, err := strconv.Atoi(r.ResponseHeader("content-length")); err == nil && r.ResponseHeader("content-encoding") == "" {
		return size
	}
	return r.Received
}

// likelyCharsets lists the charsets from which Chrome may have decoded a text, the likeliest first.
func (r *Request) likelyCharsets(mediaType, declared string, text []byte) []string {
	switch {
	case strings.EqualFold(declared, "utf-16"): // only the byte order mark, which Chrome drops, tells the order
		return nil
	case declared != "":
		return []string{declared, "utf-8"}
	case mediaType == "text/html":
		_, inMarkup, _ := charset.DetermineEncoding(text, "")
		return []string{inMarkup, "utf-8"}
	case strings.HasPrefix(mediaType, "text/") && r.Type != "script" && r.Type != "stylesheet": // those take their document's
		return []string{"utf-8", "windows-1252"}
	}
	return []string{"utf-8"}
}

// restore undoes Chrome's decoding of a text, which also drops a byte order mark. An encoding counts if it gives the size that was received.
func restore(kept []byte, size int, charsets []string) (sent []byte, caveat string) {
	isLossy := bytes.ContainsRune(kept, utf8.RuneError)
	if !utf8.Valid(kept) && (size == 0 || size == len(kept)) { // Chrome has not decoded it
		return kept, ""
	}
	for _, label := range charsets {
		encoding, err := htmlindex.Get(label)
		if err != nil {
			continue
		}
		name, _ := htmlindex.Name(encoding) // cannot fail: the encoding is from this index
		for _, mark := range []string{"", byteOrderMark} {
			encoded, err := encoding.NewEncoder().Bytes(append([]byte(mark), kept...))
			switch {
			case err != nil || len(encoded) != size || isLossy && name != "utf-8":
			case bytes.Equal(encoded, kept):
				return kept, ""
			default:
				return encoded, fmt.Sprintf("Chrome keeps this body only as text. It was encoded as %s again, which gives the %d bytes that were sent", name, size)
			}
		}
	}
	switch size {
	case len(kept):
		return kept, ""
	case 0:
		return kept, "Chrome keeps a text only in UTF-8, and has not reported this body's size, so these may not be the bytes that were sent"
	}
	return kept, fmt.Sprintf("these are %d bytes, not the %d that were sent: Chrome keeps only the text that it decoded, which is saved as UTF-8", len(kept), size)
}
