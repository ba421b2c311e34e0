package screencast

import (
	"cmp"
	"image/color"
	"maps"
	"slices"
)

// shade is a histogram bucket: the pixels whose channels have the same high bits.
type shade struct {
	sums   [3]int
	pixels int
	index  uint8 // in the palette, once that is chosen
}

func (s *shade) mean(channel int) int { return s.sums[channel] / s.pixels }

func (s *shade) color() color.RGBA {
	return color.RGBA{uint8(s.mean(0)), uint8(s.mean(1)), uint8(s.mean(2)), 255}
}

func (s *shade) add(other *shade) {
	s.pixels += other.pixels
	for channel, sum := range other.sums {
		s.sums[channel] += sum
	}
}

// histogram chooses a frame's colours: it splits the box of shades with the largest error until the palette is full.
type histogram struct {
	shades  map[color.RGBA]*shade
	dropped uint8 // how many low bits of each channel are ignored
}

// maxShades leaves text and flat colours exact, and bounds the work on a photograph.
const maxShades = 4096

func (h *histogram) shadeOf(c color.RGBA) *shade {
	key := color.RGBA{R: c.R >> h.dropped, G: c.G >> h.dropped, B: c.B >> h.dropped}
	s := h.shades[key]
	if s == nil {
		s = new(shade)
		h.shades[key] = s
	}
	return s
}

func (h *histogram) count(c color.RGBA) {
	h.shadeOf(c).add(&shade{sums: [3]int{int(c.R), int(c.G), int(c.B)}, pixels: 1})
	for len(h.shades) > maxShades {
		finer := h.shades
		h.shades, h.dropped = map[color.RGBA]*shade{}, h.dropped+1
		for _, s := range finer {
			h.shadeOf(s.color()).add(s)
		}
	}
}

// choosePalette gives each counted shade its index. Index 0 is transparent.
func (h *histogram) choosePalette() color.Palette {
	used := slices.Collect(maps.Values(h.shades))
	boxes := []box{newBox(used)}
	for len(boxes) < min(len(used), 255) {
		slices.SortFunc(boxes, func(a, b box) int { return cmp.Compare(b.spread, a.spread) })
		low, high := boxes[0].split()
		boxes = append(boxes[1:], low, high)
	}
	palette := color.Palette{color.RGBA{}}
	for _, b := range boxes {
		for _, s := range b.shades {
			s.index = uint8(len(palette))
		}
		palette = append(palette, b.total.color())
	}
	return palette
}

// box is a group of shades that map to one palette colour.
type box struct {
	shades []*shade
	total  shade
	// spread is the largest squared error of any channel, and channel is that channel. It is 0 only for a single shade.
	spread, channel int
}

func newBox(shades []*shade) box {
	b := box{shades: shades}
	for _, s := range shades {
		b.total.add(s)
	}
	for channel := range b.total.sums {
		spread := 0
		for _, s := range shades {
			off := s.mean(channel) - b.total.mean(channel)
			spread += off * off * s.pixels
		}
		if spread > b.spread {
			b.spread, b.channel = spread, channel
		}
	}
	return b
}

func (b box) split() (low, high box) {
	slices.SortFunc(b.shades, func(x, y *shade) int { return cmp.Compare(x.mean(b.channel), y.mean(b.channel)) })
	at := max(slices.IndexFunc(b.shades, func(s *shade) bool { return s.mean(b.channel) > b.total.mean(b.channel) }), 1)
	return newBox(b.shades[:at]), newBox(b.shades[at:])
}
