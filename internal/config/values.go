package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxPixels = 16384

// setter checks a flag's value and stores it. Its error is read after the flag's name.
type setter func(o *Options, value string) error

func parsed[T any](parse func(string) (T, error), store func(*Options, T)) setter {
	return func(o *Options, value string) error {
		v, err := parse(value)
		if err == nil {
			store(o, v)
		}
		return err
	}
}

func ignored(*Options, string) error { return nil }

func unsupported(why string) error { return fmt.Errorf("is not supported. %s. Remove it", why) }

func text(store func(*Options, string)) setter {
	return parsed(func(value string) (string, error) { return value, nil }, store)
}

func boolean(store func(*Options, bool)) setter { return parsed(parseBool, store) }

func parseBool(value string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
	if err != nil {
		return false, fmt.Errorf("must be true or false, not %q", value)
	}
	return on, nil
}

func number(store func(*Options, int), least, most int) setter {
	return parsed(func(value string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d, not %q", least, most, value)
		}
		return n, nil
	}, store)
}

func oneOf(store func(*Options, string), choices ...string) setter {
	return parsed(func(value string) (string, error) {
		if choice := strings.ToLower(strings.TrimSpace(value)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("must be one of %s, not %q", strings.Join(choices, ", "), value)
	}, store)
}

// name is for values that become file names, which some systems compare without case.
func name(store func(*Options, string)) setter {
	return parsed(func(value string) (string, error) {
		lower := strings.ToLower(value)
		if value == "" || len(value) > 64 || value[0] == '.' || strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
			return "", fmt.Errorf("must be a short name of letters, digits, dots, dashes and underscores, not %q", value)
		}
		return lower, nil
	}, store)
}

func path(store func(*Options, string)) setter { return parsed(absolute, store) }

// absolute expands ~ too, since MCP clients start us without a shell.
func absolute(value string) (string, error) {
	if value == "" {
		return "", errors.New("must be a path, and is empty")
	}
	if rest, ok := strings.CutPrefix(value, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("starts with ~, but %w", err)
		}
		return filepath.Join(home, rest), nil
	}
	return filepath.Abs(value)
}

// command leaves a bare name for the search along PATH.
func command(store func(*Options, string)) setter {
	return parsed(func(value string) (string, error) {
		if filepath.Base(value) == value {
			return value, nil
		}
		return absolute(value)
	}, store)
}

func chromeArg(store func(*Options, string)) setter {
	return parsed(func(value string) (string, error) {
		if strings.HasPrefix(value, "--user-data-dir") {
			return "", errors.New("cannot set the profile. Use --userDataDir")
		}
		return value, nil
	}, store)
}

func size(store func(*Options, Size)) setter {
	return parsed(func(value string) (Size, error) {
		w, h, _ := strings.Cut(strings.ToLower(value), "x")
		width, errW := strconv.Atoi(strings.TrimSpace(w))
		height, errH := strconv.Atoi(strings.TrimSpace(h))
		if errW != nil || errH != nil || min(width, height) < 1 || max(width, height) > maxPixels {
			return Size{}, fmt.Errorf("must be a width and a height such as 1280x720, not %q", value)
		}
		return Size{width, height}, nil
	}, store)
}

func setIdleTimeout(o *Options, value string) error {
	timeout, err := time.ParseDuration(strings.TrimSpace(value))
	if err != nil || timeout < 0 {
		return fmt.Errorf("must be a time with its unit, such as 90s or 5m, not %q", value)
	}
	o.IdleTimeout = &timeout
	return nil
}
