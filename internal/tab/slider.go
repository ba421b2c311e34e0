package tab

import (
	"context"
	"errors"
	"math"

	"cdmcp-mux/internal/tab/isolatedworld"
)

const (
	maxSliderKeys = 500
	// farSliderSteps is the distance, in presses of an arrow key, from which the page keys are tried.
	farSliderSteps = 20
)

var errSliderStopped = errors.New("the slider takes no more keys")

// slider is an ARIA slider's position and its goal. Keep in sync with Slider in js/sliders.js.
type slider struct {
	Now    float64 `json:"now"`
	Wanted float64 `json:"wanted"`
	EndKey string  `json:"endKey"` // Home or End, if the goal is at that end
}

// sliding moves a slider by keys. A slider does not declare how far a key moves it, or which way, so each press is measured.
type sliding struct {
	slider
	tab     *Tab
	element element
	presses int
}

// slide brings a focused slider as near to the wanted value as its steps allow. The action's report says where it ends up.
func (t *Tab) slide(ctx context.Context, e element, start slider) error {
	s := &sliding{slider: start, tab: t, element: e}
	err := s.run(ctx)
	if errors.Is(err, errSliderStopped) || isolatedworld.Gone(err) {
		return nil
	}
	return err
}

func (s *sliding) run(ctx context.Context) error {
	if s.EndKey != "" && s.Now != s.Wanted {
		if _, err := s.press(ctx, s.EndKey); err != nil {
			return err
		}
	}
	before := s.Now
	if err := s.approach(ctx, "ArrowRight", "ArrowLeft", true); err != nil || s.Now != before {
		return err
	}
	return s.approach(ctx, "ArrowUp", "ArrowDown", true)
}

// approach presses a pair of keys until they bring the slider no nearer.
func (s *sliding) approach(ctx context.Context, raise, lower string, tryPageKeys bool) error {
	for stride, swapped := 0.0, false; s.distance() > stride/2; {
		if tryPageKeys && stride > 0 && s.distance() > farSliderSteps*stride {
			tryPageKeys = false
			if err := s.approach(ctx, "PageUp", "PageDown", false); err != nil {
				return err
			}
			continue
		}
		key, direction := raise, 1.0
		if s.Wanted < s.Now {
			key, direction = lower, -1
		}
		before := s.distance()
		moved, err := s.press(ctx, key)
		if err != nil {
			return err
		}
		switch {
		case moved*direction <= 0 && !swapped: // it may run from right to left
			raise, lower, swapped = lower, raise, true
		case moved*direction <= 0, s.distance() == before:
			return nil
		}
		stride = max(moved*direction, 0)
	}
	return nil
}

func (s *sliding) distance() float64 { return math.Abs(s.Wanted - s.Now) }

// press returns how far the key has moved the slider.
func (s *sliding) press(ctx context.Context, key string) (float64, error) {
	if s.presses++; s.presses > maxSliderKeys {
		return 0, errSliderStopped
	}
	if err := s.tab.pressNamed(ctx, key); err != nil {
		return 0, err
	}
	now, err := isolatedworld.Call[*float64](ctx, s.element.doc.world, "sliderAfterKey", s.element.id, s.Now)
	if err != nil {
		return 0, err
	}
	if now == nil {
		return 0, errSliderStopped
	}
	moved := *now - s.Now
	s.Now = *now
	return moved, nil
}
