package main

import (
	_ "embed"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cdmcp-mux/internal/testkit/browsertest"
)

var (
	//go:embed order.html
	orderPage string
	//go:embed late.html
	latePage string
	//go:embed spinner.html
	spinnerPage string
)

// benchSite is a small form, and the Python manual as real pages.
func benchSite() http.Handler {
	manual := must(browsertest.PythonManual())
	page := func(html string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			delay, _ := strconv.Atoi(r.FormValue("delay"))
			time.Sleep(time.Duration(delay) * time.Millisecond)
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = w.Write([]byte(html)) // fails only if the browser has left
		}
	}
	head, rest, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(manual, "library/stdtypes.html")))), "<body>")
	body, _, _ := strings.Cut(rest, "</body>")
	site := http.NewServeMux()
	site.Handle("/order", page(orderPage))
	site.Handle("/late", page(latePage))
	site.Handle("/spinner", page(spinnerPage))
	site.Handle("/arrived", page("<h1>Effect arrived</h1>"))
	site.Handle("/library/tenfold.html", page(head+"<body>"+strings.Repeat(body, 10)+"<p>The tenth copy ends here."))
	site.Handle("/", http.FileServer(http.Dir(manual)))
	return site
}
