package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/reading"
)

const (
	maxTablePages = 100
	maxTableBytes = 32 << 20
	// pagingTime leaves time to read the last page and save the file before the call's own timeout.
	pagingTime = 100 * time.Second
	// newRowsTimeout is how long the next page's rows may take to appear, once the click has settled.
	newRowsTimeout = 3 * time.Second
)

// tableExport gathers the rows of a table's pages.
type tableExport struct {
	*call
	first reading.TableSummary
	twin  int // how many tables with the same header precede it
	all   reading.Table
	pages map[uint64]bool // by their rows' hash
	seed  maphash.Seed
	last  [][]string
	bytes int
}

func (c *call) saveTable(ctx context.Context, args readArguments) error {
	deadline := time.Now().Add(pagingTime)
	export := &tableExport{call: c, pages: map[uint64]bool{}, seed: maphash.MakeSeed()}
	next, err := export.lastingTarget(ctx, args.Next)
	if err == nil {
		err = export.readFirstPage(ctx, args.UID)
	}
	if err != nil {
		return err
	}
	stopped := export.all.Stopped
	for next != "" && stopped == "" && err == nil {
		switch {
		case len(export.pages) == maxTablePages || export.bytes > maxTableBytes || time.Now().After(deadline):
			stopped = fmt.Sprintf("a call reads at most %d pages or %d MB, for %d s. Call again with another file to go on from this page",
				maxTablePages, maxTableBytes>>20, int(pagingTime.Seconds()))
		default:
			stopped, err = export.readNextPage(ctx, next)
		}
	}
	// The rows so far are saved even after a failure, since their pages have been left.
	var csv strings.Builder
	_ = export.all.WriteCSV(&csv) // a strings.Builder cannot fail
	if err := c.saveText(args.FilePath, csv.String()); err != nil {
		return err
	}
	c.header.add("Saved %s from %s to %s.", text.Count(len(export.all.Rows), "row"), text.Count(len(export.pages), "page"), args.FilePath)
	if len(export.all.Header) > 0 {
		c.header.add("Columns: %s", text.Cut(strings.Join(export.all.Header, " | "), 500, "…"))
	}
	if stopped != "" {
		c.header.add("Stopped: %s.", stopped)
	} else if next == "" && export.all.Total > len(export.all.Rows) {
		c.header.add("Note: the table says that it has %d rows. If it has pages, give %s.", export.all.Total, c.word("next", "--next"))
	}
	return err
}

// lastingTarget checks that next is there, and replaces a uid by its role and name, which hold on later pages too.
func (e *tableExport) lastingTarget(ctx context.Context, next string) (string, error) {
	if !tab.IsUID(next) {
		return next, nil
	}
	if _, err := e.tab.Node(ctx, next); err != nil {
		return "", err
	}
	target, err := e.tab.Locate(ctx, next)
	if err != nil || target == nil || target.Name == "" { // an icon's place among nameless controls changes with the rows
		return next, err
	}
	return target.String(), nil
}

func (e *tableExport) readFirstPage(ctx context.Context, uid string) error {
	var tables []reading.TableSummary
	err := withRetry(ctx, e.patience(targetTimeout), func() (missing bool, err error) {
		if tables, err = e.tab.Tables(ctx, uid); err == nil && len(tables) == 0 {
			return true, errors.New("no table or grid is shown there. Read it as Markdown instead, without a .csv file")
		}
		return false, err
	})
	if err == nil {
		e.first, err = e.mainTable(tables)
	}
	if err == nil && uid != "" {
		tables, err = e.tab.Tables(ctx, "")
	}
	if err != nil {
		return err
	}
	e.twin = max(0, slices.IndexFunc(e.withSameHeader(tables), func(t reading.TableSummary) bool { return t.UID == e.first.UID }))
	table, err := e.tab.ReadTable(ctx, e.first.UID)
	e.all = reading.Table{Header: table.Header, Total: table.Total, Stopped: table.Stopped}
	e.add(table.Rows)
	return err
}

// mainTable returns the table that has several times the cells of any other.
func (c *call) mainTable(tables []reading.TableSummary) (reading.TableSummary, error) {
	const lead, maxListed = 3, 10
	cells := func(t reading.TableSummary) int { return t.Rows * t.Columns }
	bySize := slices.SortedStableFunc(slices.Values(tables), func(a, b reading.TableSummary) int { return cmp.Compare(cells(b), cells(a)) })
	if len(tables) == 1 || cells(bySize[0]) >= lead*max(cells(bySize[1]), 1) {
		return bySize[0], nil
	}
	var listed []string
	for _, t := range bySize[:min(len(tables), maxListed)] {
		label := strings.TrimPrefix(t.Name+": "+strings.Join(t.Header, ", "), ": ")
		listed = append(listed, fmt.Sprintf("%s %q (%s)", t.UID, text.Cut(label, 120, "…"), text.Count(t.Rows, "row")))
	}
	return reading.TableSummary{}, fmt.Errorf("there are %d tables, and none is clearly the main one. The largest are %s. Give one as %s",
		len(tables), strings.Join(listed, ", "), c.word("uid", "the target"))
}

func (e *tableExport) withSameHeader(tables []reading.TableSummary) []reading.TableSummary {
	return slices.DeleteFunc(slices.Clone(tables), func(t reading.TableSummary) bool {
		return t.UID != e.first.UID && (!slices.Equal(t.Header, e.first.Header) || t.Columns != e.first.Columns)
	})
}

// add adds a page's rows, unless they have been seen. After a "load more" button, the earlier rows are still there.
func (e *tableExport) add(rows [][]string) (isNew bool) {
	var hash maphash.Hash
	hash.SetSeed(e.seed)
	size := 0
	for _, row := range rows {
		n, _ := hash.WriteString(strings.Join(row, "\x00") + "\n") // cannot fail
		size += n
	}
	if e.pages[hash.Sum64()] {
		return false
	}
	added := rows
	if len(rows) > len(e.last) && slices.EqualFunc(rows[:len(e.last)], e.last, slices.Equal) {
		added = rows[len(e.last):]
	}
	e.bytes += size * len(added) / max(len(rows), 1)
	e.pages[hash.Sum64()], e.last, e.all.Rows = true, rows, append(e.all.Rows, added...)
	return true
}

// readNextPage clicks next and adds the rows that come. It returns why there are no more pages, or "".
func (e *tableExport) readNextPage(ctx context.Context, next string) (stopped string, err error) {
	if !e.inShell() {
		progress.Report(ctx, fmt.Sprintf("Reading page %d", len(e.pages)+1))
	}
	uid, err := e.find(ctx, tab.Search{Target: next})
	if _, isMissing := errors.AsType[tab.NotFound](err); isMissing && len(e.pages) > 1 {
		return "next is gone", nil
	}
	if err != nil {
		return "", err
	}
	if line, err := e.tab.Shown(ctx, uid); err != nil || line == nil {
		return "next is gone", err
	} else if _, isDisabled := line.Attributes["disabled"]; isDisabled {
		return "next is disabled", nil
	}
	outcome, err := e.tab.Click(ctx, uid, tab.Press{})
	e.tab.InvalidateSnapshot()
	if obstacle, ok := errors.AsType[tab.Obstacle](err); ok {
		return "next cannot be clicked: " + string(obstacle), nil
	}
	if err != nil {
		return "", err
	}
	e.reportEvents(outcome)
	if verdict, reason := e.decideVerdict(outcome); verdict == NeedsHuman || verdict == Blocked {
		e.verdict = &verdictLine{kind: verdict, reason: reason}
		return "the next page needs attention", nil
	}
	if err := e.session.Policy.CheckSite(ctx, e.tab.URL()); err != nil {
		return "", err
	}
	return e.awaitNewRows(ctx)
}

func (e *tableExport) awaitNewRows(ctx context.Context) (stopped string, err error) {
	deadline := time.Now().Add(newRowsTimeout)
	err = poll(ctx, func() (done bool, err error) {
		isLate := time.Now().After(deadline)
		tables, err := e.tab.Tables(ctx, "")
		if tables = e.withSameHeader(tables); err != nil || len(tables) <= e.twin {
			stopped = "the table is gone"
			return isLate, err
		}
		table, err := e.tab.ReadTable(ctx, tables[e.twin].UID)
		if errors.Is(err, reading.ErrRemoved) && !isLate { // it has been drawn anew meanwhile
			return false, nil
		}
		if stopped = "the rows did not change to new ones"; err != nil || isPlaceholder(table) || !e.add(table.Rows) {
			return isLate, err
		}
		stopped = table.Stopped
		return true, nil
	})
	return stopped, err
}

// isPlaceholder reports whether a table has no rows, or only a message such as "Loading" across its columns.
func isPlaceholder(table reading.Table) bool {
	if len(table.Rows) != 1 {
		return len(table.Rows) == 0
	}
	row := table.Rows[0]
	return len(table.Header) > 1 && len(slices.Compact(slices.Clone(row))) == 1
}
