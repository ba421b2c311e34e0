// Command bench runs the same scenarios against cdmcp-mux and chrome-devtools-mcp,
// and prints both with the ratio. It reads memory from /proc, so it needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// figure is one measurement. Its name ends in its unit.
type figure struct {
	name  string
	value float64
}

// scenario measures one thing on a fresh fleet, and fails if the work was not really done.
type scenario struct {
	name     string
	sessions int
	run      func(*fleet) []figure
}

func main() {
	binary := flag.String("binary", "bin/cdmcp-mux", "the cdmcp-mux to measure")
	peer := flag.String("peer", "node_modules/.bin/chrome-devtools-mcp", "the server to compare with; empty for none")
	peerSessions := flag.Int("peer-sessions", 8, "the most sessions to give the peer, which starts a browser for each")
	rounds := flag.Int("rounds", 3, "how many runs each figure is the median of")
	only := flag.String("only", "", "run the scenarios whose names contain this")
	flag.Parse()
	site := httptest.NewServer(benchSite())
	defer site.Close()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "figure\tcdmcp-mux\tchrome-devtools-mcp\tratio")
	for _, s := range scenarios() {
		if !strings.Contains(s.name, *only) {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", s.name)
		ours := medians(*rounds, func() []figure { return measure(s, *binary, "", site.URL) })
		var theirs []figure
		absence := "-"
		if *peer != "" && s.sessions <= *peerSessions {
			theirs, absence = unlessItFails(func() []figure {
				return medians(*rounds, func() []figure { return measure(s, *binary, *peer, site.URL) })
			}), "fails"
		}
		for i, f := range ours {
			if theirs == nil {
				fmt.Fprintf(table, "%s\t%.1f\t%s\t-\n", f.name, f.value, absence)
			} else {
				fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.2f\n", f.name, f.value, theirs[i].value, f.value/theirs[i].value)
			}
		}
	}
}

// unlessItFails is for the peer, whose failure is a result and not the end of the benchmark.
func unlessItFails(run func() []figure) []figure {
	defer func() {
		if fault := recover(); fault != nil {
			fmt.Fprintln(os.Stderr, "the peer fails:", fault)
		}
	}()
	return run()
}

// beside starts work in a goroutine. wait passes its fault on, to where unlessItFails can see it.
func beside(work func()) (wait func()) {
	faults := make(chan any, 1)
	go func() {
		defer func() { faults <- recover() }()
		work()
	}()
	return func() {
		if fault := <-faults; fault != nil {
			panic(fault)
		}
	}
}

func measure(s scenario, binary, peer, site string) []figure {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	f := newFleet(ctx, binary, peer, site)
	defer f.disband()
	return s.run(f)
}

func medians(rounds int, run func() []figure) []figure {
	var figures []figure
	samples := map[string][]float64{}
	for range rounds {
		figures = run()
		for _, f := range figures {
			samples[f.name] = append(samples[f.name], f.value)
		}
	}
	for i, f := range figures {
		figures[i].value = percentile(samples[f.name], 50)
	}
	return figures
}

func percentile(samples []float64, p int) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}

// must ends the benchmark at a fault, since no figure after it would mean anything.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
