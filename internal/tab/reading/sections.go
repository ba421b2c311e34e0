package reading

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// section is a heading and the lines up to the next heading. The lines before the first heading have level 0.
type section struct {
	level int
	lines []string
}

func sectionsOf(markdown string) []section {
	sections, fence := []section{{}}, ""
	for line := range strings.SplitSeq(markdown, "\n") {
		content := strings.TrimLeft(line, " ->.0123456789") // a list's item may start with a heading or with code
		ticks := content[:len(content)-len(strings.TrimLeft(content, "`"))]
		level := len(content) - len(strings.TrimLeft(content, "#"))
		switch {
		case fence != "":
			if content == fence {
				fence = ""
			}
		case len(ticks) >= 3 && !strings.Contains(content[len(ticks):], "`"):
			fence = ticks
		case level >= 1 && level <= 6 && strings.HasPrefix(content[level:], " "):
			sections = append(sections, section{level: level})
		}
		last := &sections[len(sections)-1]
		last.lines = append(last.lines, line)
	}
	return sections
}

// Outline returns the headings alone.
func Outline(markdown string) string {
	var headings []string
	for _, s := range sectionsOf(markdown)[1:] {
		headings = append(headings, s.lines[0][strings.IndexByte(s.lines[0], '#'):])
	}
	return strings.Join(headings, "\n")
}

// Query returns the sections that have all words of a query, best first. One whose heading has them comes with its subsections.
// If there is none, it returns the best few that have some of the words, and isExact is false.
func Query(markdown, query string) (found []string, isExact bool) {
	words := strings.Fields(searchable(query))
	if len(words) == 0 {
		return nil, false
	}
	sections := sectionsOf(markdown)
	texts, holders := make([]string, len(sections)), map[string]int{}
	for i, s := range sections {
		texts[i] = searchable(strings.Join(s.lines, " "))
		for _, word := range words {
			holders[word] += min(strings.Count(texts[i], word), 1)
		}
	}
	type match struct {
		from, to int
		score    float64
		hasAll   bool
	}
	var matches []match
	for i, s := range sections {
		m, heading, inHeading := match{from: i, to: i + 1, hasAll: true}, "", 0
		if s.level > 0 {
			heading = searchable(s.lines[0])
		}
		for _, word := range words {
			// As in BM25, a rare word counts for more, and repeats and long sections for less.
			count, rarity := float64(strings.Count(texts[i], word)), math.Log(1+float64(len(sections))/float64(holders[word]+1))
			m.score += rarity * count / (count + 0.5 + float64(len(texts[i]))/2000)
			m.hasAll = m.hasAll && count > 0
			if strings.Contains(heading, word) {
				m.score, inHeading = m.score+2*rarity, inHeading+1
			}
		}
		if m.score > 0 && strings.Contains(texts[i], strings.Join(words, " ")) {
			m.score *= 2
		}
		for inHeading == len(words) && m.to < len(sections) && sections[m.to].level > s.level {
			m.to++
		}
		if m.score > 0 {
			matches, isExact = append(matches, m), isExact || m.hasAll
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	const maxPartialMatches = 3
	isTaken := make([]bool, len(sections))
	for _, m := range matches {
		if isTaken[m.from] || isExact && !m.hasAll || !isExact && len(found) == maxPartialMatches {
			continue
		}
		var lines []string
		for i := m.from; i < m.to; i++ {
			if !isTaken[i] {
				lines, isTaken[i] = append(lines, sections[i].lines...), true
			}
		}
		found = append(found, strings.Trim(strings.Join(lines, "\n"), "\n"))
	}
	return found, isExact
}

// searchable is text in lower case, without Markdown's marks within a line.
func searchable(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if r == '\\' || r == '*' || r == '`' {
			return -1
		}
		return r
	}, strings.ToLower(text))), " ")
}

// FromPages writes the text of a PDF's pages as Markdown, with a section for each.
func FromPages(pages []string) string {
	var b strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&b, "## Page %d\n\n", i+1)
		for line := range strings.Lines(page) {
			if mark := strings.IndexAny(line, "#`"); mark >= 0 && strings.Trim(line[:mark], " ->.0123456789") == "" {
				line = line[:mark] + `\` + line[mark:]
			}
			b.WriteString(line)
		}
		b.WriteString("\n\n")
	}
	return strings.TrimSpace(b.String())
}
