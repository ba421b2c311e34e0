package sites

import (
	"errors"
	"fmt"
)

// Denied means that the user's rules forbid a site.
type Denied struct{ Why string }

func (d *Denied) Error() string {
	return d.Why + ". Do not try to get there another way. If the task needs it, tell the user"
}

// Unanswered means that the user has been asked about a site, and has yet to answer.
type Unanswered struct{ Site string }

func (u *Unanswered) Error() string {
	return fmt.Sprintf("the user has not yet said whether agents may use %s. Ask them to answer in cdmcp-mux dashboard, or with cdmcp-mux sites, then try again", u.Site)
}

// IsUnanswered reports whether err is an Unanswered.
func IsUnanswered(err error) bool {
	_, is := errors.AsType[*Unanswered](err)
	return is
}
