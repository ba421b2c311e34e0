package pdftext

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"cdmcp-mux/internal/base/paths"
)

const wasmPageSize = 64 << 10

// Serve is the child process: it reads a file from input, and prints its text for Extract.
func Serve(input io.Reader, output io.Writer) error {
	time.AfterFunc(maxLifetime, func() { os.Exit(1) })
	file, err := io.ReadAll(io.LimitReader(input, MaxBytes))
	if err != nil {
		return err
	}
	reader, err := startPDFium()
	if err != nil {
		return err
	}
	values := json.NewEncoder(output)
	values.SetEscapeHTML(false)
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return values.Encode(summary{Encrypted: true})
	}
	if err != nil {
		return err
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	if err := values.Encode(summary{PageCount: count.PageCount}); err != nil {
		return err
	}
	// PDFium joins a word that is hyphenated across two lines, and leaves a control character in the hyphen's place.
	tidy := strings.NewReplacer("\r\n", "\n", "\x02", "", "\ufffe", "")
	for i := range min(count.PageCount, maxPages) {
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}})
		if err != nil {
			return err
		}
		if err := values.Encode(strings.TrimSpace(tidy.Replace(page.Text))); err != nil {
			return err
		}
	}
	return nil
}

// reservedMemory grows in place. The default is copied at each step, which takes several times the limit.
type reservedMemory []byte

func (m reservedMemory) Reallocate(size uint64) []byte { return m[:size] }
func (reservedMemory) Free()                           {}

func startPDFium() (pdfium.Pdfium, error) {
	limits := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPageSize)
	if cache, err := wazero.NewCompilationCacheWithDir(paths.PDFReader()); err == nil { // without it, each file takes seconds longer
		limits = limits.WithCompilationCache(cache)
	}
	ctx := experimental.WithMemoryAllocator(context.Background(), experimental.MemoryAllocatorFunc(func(_, limit uint64) experimental.LinearMemory {
		return make(reservedMemory, limit)
	}))
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(ctx, min(runtime.NumCPU(), 4)),
		RuntimeConfig: limits, MaxTotal: 1, Stdout: io.Discard, Stderr: io.Discard,
		FSConfig: wazero.NewFSConfig(), // no files; the default is all of them
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstance(maxTime)
}
