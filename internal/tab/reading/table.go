package reading

import (
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"cdmcp-mux/internal/tab/isolatedworld"
)

// TableSummary describes a table without its rows.
type TableSummary struct {
	ID int `json:"id"`
	// UID is set by the caller.
	UID     string   `json:"-"`
	Name    string   `json:"name"`
	Header  []string `json:"header"`
	Rows    int      `json:"rows"`
	Columns int      `json:"columns"`
}

// TableList is a document's tables, and the number of its frames, which may hold more.
type TableList struct {
	Tables []TableSummary `json:"tables"`
	Frames int            `json:"frames"`
}

// ListTables lists the tables in the element with this id, or else the one around it. The id 0 is the document.
func ListTables(ctx context.Context, w *isolatedworld.World, id int) (TableList, error) {
	return ask[TableList](ctx, w, "listTables", id)
}

// Table is the text of a table's cells.
type Table struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
	// Total is the number of rows that the table claims to have, if it is positive.
	Total int `json:"total"`
	// Stopped says why rows are missing, if any are.
	Stopped string `json:"stopped"`
}

// ReadTable reads a listed table. It scrolls through one that draws only what is in view, and back.
func ReadTable(ctx context.Context, w *isolatedworld.World, id int) (Table, error) {
	table, err := ask[*Table](ctx, w, "readTable", id)
	if err != nil {
		return Table{}, err
	}
	if table == nil {
		return Table{}, ErrRemoved
	}
	return *table, nil
}

// WriteCSV writes the header, if there is one, and the rows, all of one width.
func (t Table) WriteCSV(to io.Writer) error {
	rows, width := t.Rows, 0
	if len(t.Header) > 0 {
		rows = append([][]string{t.Header}, rows...)
	}
	for _, row := range rows {
		width = max(width, len(row))
	}
	writer, record := csv.NewWriter(to), make([]string, width)
	for _, row := range rows {
		clear(record)
		for i, cell := range row {
			record[i] = withoutFormula(cell)
		}
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

var signedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-](\p{Sc} ?)?[.,]?\d+([.,]\d+|[ ']\d{3})*([eE][+-]?\d+)?( ?[%\p{Sc}])?$`)
})

// withoutFormula puts an apostrophe before a cell that a spreadsheet would run. Some take the full-width signs too.
func withoutFormula(cell string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(cell, " \n"))
	if !strings.ContainsRune("=+-@\t\r＝＋－＠", first) || cell == "-" || signedNumber().MatchString(cell) {
		return cell
	}
	return "'" + cell
}
