// Package remedy lets an error say what to do next without naming a tool or a command. MCP and the shell each word the advice.
package remedy

import (
	"errors"
	"fmt"
)

// Remedy is a suggested next step. Page scripts refer to a remedy by its string value.
type Remedy string

// The remedies. internal/tools/wording.go has their sentences.
const (
	ListPages      Remedy = "listPages"
	ListOtherPages Remedy = "listOtherPages"
	SelectPage     Remedy = "selectPage"
	OpenPage       Remedy = "openPage"
	RestartBrowser Remedy = "restartBrowser"
	ClosePages     Remedy = "closePages"
	ReleasePage    Remedy = "releasePage"
	Reload         Remedy = "reload"
	AnswerDialog   Remedy = "answerDialog"
	TakeSnapshot   Remedy = "takeSnapshot"
	UseUID         Remedy = "useUID"
	Upload         Remedy = "upload"
	PressEnter     Remedy = "pressEnter"
	NameScript     Remedy = "nameScript"
	StartRecording Remedy = "startRecording"
	StopRecording  Remedy = "stopRecording"
	Screenshot     Remedy = "screenshot"
	RemoveMocks    Remedy = "removeMocks"
)

type withRemedy struct {
	error
	remedy Remedy
}

func (e *withRemedy) Unwrap() error { return e.error }

// Errorf returns an error that carries the remedy. The message holds only the cause.
func (r Remedy) Errorf(format string, args ...any) error {
	return &withRemedy{fmt.Errorf(format, args...), r}
}

// Of returns the remedy that an error carries, or "".
func Of(err error) Remedy {
	if carrier, ok := errors.AsType[*withRemedy](err); ok {
		return carrier.remedy
	}
	return ""
}
