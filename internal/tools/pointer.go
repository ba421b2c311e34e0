package tools

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/input"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/keys"
)

const maxPathLength = 500

// parseOffset reads "130,70" or "50%,10%". An empty text is no position.
func parseOffset(field, raw string) (*tab.Offset, error) {
	if raw == "" {
		return nil, nil
	}
	var lengths []tab.Length
	for part := range strings.SplitSeq(strings.Trim(raw, "[]() "), ",") {
		number, isPercent := strings.CutSuffix(strings.TrimSuffix(strings.TrimSpace(part), "px"), "%")
		if value, err := strconv.ParseFloat(number, 64); err == nil && math.Abs(value) < 1e6 {
			lengths = append(lengths, tab.Length{Value: value, IsPercent: isPercent})
		}
	}
	if len(lengths) != 2 || strings.Count(raw, ",") != 1 {
		return nil, invalid(field, `must be x and y in pixels, such as "130,70", or in percent, such as "50%%,10%%", and %q is not`, text.Cut(raw, 40, "…"))
	}
	return &tab.Offset{X: lengths[0], Y: lengths[1]}, nil
}

type clicks struct {
	Double bool `json:"dblClick,omitempty"`
}

func (c clicks) verb() string {
	if c.Double {
		return "double clicked"
	}
	return "clicked"
}

type clickArguments struct {
	UID string `json:"uid" element:"true"`
	clicks
	Button    string   `json:"button,omitempty" enum:"left,right,middle"`
	Modifiers []string `json:"modifiers,omitempty" help:"Control, Shift, Alt, Meta"`
	Position  string   `json:"position,omitempty" help:"x,y from its top left, in px or %"`
	thenSnapshot

	press tab.Press
}

func (args *clickArguments) prepare(config.Options) (err error) {
	args.press = tab.Press{Double: args.Double}
	if args.Button != "left" {
		args.press.Button = input.MouseButton(args.Button)
	}
	args.press.Modifiers = strings.FieldsFunc(strings.Join(args.Modifiers, ","), func(r rune) bool { return strings.ContainsRune(",+ ", r) })
	if i := slices.IndexFunc(args.press.Modifiers, func(name string) bool { return !keys.IsModifier(name) }); i >= 0 {
		return invalid("modifiers", "must be Control, Shift, Alt or Meta, and %q is none of them", text.Cut(args.press.Modifiers[i], 40, "…"))
	}
	args.press.Position, err = parseOffset("position", args.Position)
	return err
}

func click(ctx context.Context, c *call, args clickArguments) error {
	outcome, err := c.tab.Click(ctx, args.UID, args.press)
	return c.acted(ctx, outcome, err, args.thenSnapshot, "Successfully "+args.verb()+" on the element.")
}

type clickAtArguments struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	clicks
	thenSnapshot
}

func clickAt(ctx context.Context, c *call, args clickAtArguments) error {
	hit, outcome, err := c.tab.ClickAt(ctx, tab.Point{X: args.X, Y: args.Y}, tab.Press{Double: args.Double})
	return c.acted(ctx, outcome, err, args.thenSnapshot, fmt.Sprintf("Successfully %s at the coordinates, on %s.", args.verb(), hit))
}

type hoverArguments struct {
	UID      string `json:"uid" element:"true"`
	Position string `json:"position,omitempty" help:"As for click"`
	thenSnapshot

	position *tab.Offset
}

func (args *hoverArguments) prepare(config.Options) (err error) {
	args.position, err = parseOffset("position", args.Position)
	return err
}

func hover(ctx context.Context, c *call, args hoverArguments) error {
	outcome, err := c.tab.Hover(ctx, args.UID, args.position)
	return c.acted(ctx, outcome, err, args.thenSnapshot, "Successfully hovered over the element.")
}

type dragArguments struct {
	From     string   `json:"from_uid" element:"true"`
	To       string   `json:"to_uid,omitempty" element:"other"`
	Offset   string   `json:"offset,omitempty" help:"x,y to drop at: from to_uid's top left, or else from the press"`
	Path     []string `json:"path,omitempty" help:"Offsets to move through"`
	Position string   `json:"position,omitempty" help:"Where to press, as for click"`
	thenSnapshot

	drag tab.Drag
}

func (args *dragArguments) prepare(config.Options) (err error) {
	stops := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(strings.Join(args.Path, " "), ", ", ","), ";", " "))
	switch {
	case args.To+args.Offset == "" && len(stops) == 0:
		return invalid("to_uid", "is required, or else offset or path")
	case args.Offset != "" && len(stops) > 0:
		return invalid("offset", "cannot go with path. Make it the path's last point")
	case len(stops) > maxPathLength:
		return invalid("path", "may have %d points at most", maxPathLength)
	}
	field := "path"
	if args.Offset != "" {
		field, stops = "offset", []string{args.Offset}
	}
	args.drag = tab.Drag{From: args.From, To: args.To}
	for _, stop := range stops {
		position, err := parseOffset(field, stop)
		if err != nil {
			return err
		}
		if args.To == "" && (position.X.IsPercent || position.Y.IsPercent) {
			return invalid(field, "can be in percent only of to_uid")
		}
		args.drag.Path = append(args.drag.Path, *position)
	}
	args.drag.Position, err = parseOffset("position", args.Position)
	return err
}

func drag(ctx context.Context, c *call, args dragArguments) error {
	outcome, err := c.tab.Drag(ctx, args.drag)
	return c.acted(ctx, outcome, err, args.thenSnapshot, "Successfully dragged the element.")
}
