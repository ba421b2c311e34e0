// Package jsonschema takes the place of the validator that mcp-go's server links, through a replace line in go.mod.
//
// We never turn that validation on: internal/tools checks arguments itself. But the real package compiles every
// draft's meta-schema as it is initialised, which would cost each shim and each command 8 ms and 1.7 MB.
// This has the names that mcp-go needs to compile, and fails if it is ever used.
package jsonschema

import (
	"errors"
	"io"
)

var errLeftOut = errors.New("this build has no JSON Schema validator: see internal/novalidator")

type (
	Compiler struct{}
	Schema   struct{}

	ValidationError struct {
		error
		Causes           []*ValidationError
		InstanceLocation []string
		ErrorKind        interface{ LocalizedString(printer any) string }
	}
)

func UnmarshalJSON(io.Reader) (any, error)        { return nil, errLeftOut }
func NewCompiler() *Compiler                      { return nil }
func (*Compiler) AddResource(string, any) error   { return errLeftOut }
func (*Compiler) Compile(string) (*Schema, error) { return nil, errLeftOut }
func (*Schema) Validate(any) error                { return errLeftOut }
