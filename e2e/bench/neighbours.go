package main

import (
	"fmt"
	"slices"
	"time"

	"cdmcp-mux/internal/testkit/agent"
)

// idleCrowd measures what 30 idle sessions with an animation cost, first alone and then with a request each second.
func idleCrowd(f *fleet) []figure {
	worker := f.join().open("/order")
	task := func() float64 { return typical(15, func(i int) { worker.task(fmt.Sprint("task", i)) }) }
	rest()
	task()
	alone := task()
	var idlers []*member
	for range 30 {
		idlers = append(idlers, f.join("--idlePageTimeout=1s").open("/spinner"))
	}
	figures := []figure{{"five-call task alone, ms", alone}}
	for _, kind := range []string{"an animation", "an animation and a poll"} {
		time.Sleep(15 * time.Second) // new renderers collect their garbage first
		before := f.cpuSeconds()
		elapsed := timed(func() { time.Sleep(10 * time.Second) }) / 1000
		figures = append(figures,
			figure{"30 idle sessions with " + kind + ", % of a core", 100 * (f.cpuSeconds() - before) / elapsed},
			figure{"five-call task beside those with " + kind + ", ratio", task() / alone})
		for _, m := range idlers {
			m.visit("/spinner?poll")
		}
	}
	return figures
}

// manyFrames times a neighbour's small calls while a page adds frames from as many sites. No call may fail.
func manyFrames(f *fleet) (figures []figure) {
	small := f.join().open("/order")
	for _, frames := range []int{60, 200} {
		hog := f.join().open("/order")
		rest()
		hog.do("evaluate_script", agent.Args{"function": fmt.Sprintf(`() => { setTimeout(() => {
			for (let i = 0; i < %d; i++) document.body.appendChild(document.createElement('iframe')).src = '//site' + i + '.localhost:' + location.port + '/arrived';
		}, 1000) }`, frames)})
		var samples []float64
		for end := time.Now().Add(15 * time.Second); time.Now().Before(end); time.Sleep(25 * time.Millisecond) {
			samples = append(samples, timed(func() { small.add(len(samples)) }))
		}
		figures = append(figures, figure{fmt.Sprintf("small call beside %d new frames, worst ms", frames), slices.Max(samples)})
		must(0, hog.Leave())
	}
	return figures
}
