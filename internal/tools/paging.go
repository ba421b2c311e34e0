package tools

import "regexp"

// paging is the arguments that choose a part of a list.
type paging struct {
	PageSize int `json:"pageSize,omitempty" min:"1"`
	PageIdx  int `json:"pageIdx,omitempty" min:"0"`
}

// onePage returns the requested page of a non-empty list, and adds the "Showing" lines.
func onePage[T any](to *lines, items []T, p paging) []T {
	if p.PageSize == 0 {
		p = paging{PageSize: len(items)}
	}
	pages := (len(items) + p.PageSize - 1) / p.PageSize
	if p.PageIdx >= pages {
		to.add("There is no pageIdx %d, so this is the first page.", p.PageIdx)
		p.PageIdx = 0
	}
	start := p.PageIdx * p.PageSize
	end := min(start+p.PageSize, len(items))
	to.add("Showing %d-%d of %d (Page %d of %d).", start+1, end, len(items), p.PageIdx+1, pages)
	if p.PageIdx+1 < pages {
		to.add("Next page: %d", p.PageIdx+1)
	}
	if p.PageIdx > 0 {
		to.add("Previous page: %d", p.PageIdx-1)
	}
	return items[start:end]
}

// filtering is the argument that filters a list by a regular expression.
type filtering struct {
	Pattern string `json:"pattern,omitempty" help:"A regular expression"`
}

func (f filtering) compile() (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(f.Pattern)
	if err != nil {
		return nil, invalid("pattern", "is no regular expression in RE2's syntax: %v", err)
	}
	return pattern, nil
}
