package contract

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "cdmcp-mux/"

var importable = []string{"daemon", "extension", "ownership", "shim", "upstream"}

// readGoNames records what the importable packages export, from the compiler's own data.
func readGoNames(t *testing.T, b build, _ facts) facts {
	list := []string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range importable {
		list = append(list, "./"+name)
	}
	exportFiles := map[string]string{}
	for line := range strings.Lines(b.goCommand(t, list...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exportFiles[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) })

	all := facts{}
	for _, name := range importable {
		imported, err := packages.Import(module + name)
		require.NoError(t, err)
		for _, declared := range imported.Scope().Names() {
			if object := imported.Scope().Lookup(declared); object.Exported() {
				all.addObject(name+"."+declared, object)
			}
		}
	}
	return all
}

func (all facts) addObject(subject string, object types.Object) {
	switch object.(type) {
	case *types.Const:
		all.add(subject, "is", "const "+describe(object.Type()))
	case *types.Var:
		all.add(subject, "is", "var "+describe(object.Type()))
	case *types.Func:
		all.add(subject, "is", describe(object.Type()))
	case *types.TypeName:
		all.add(subject, "is", "type")
		all.addMembers(subject, object.Type())
	}
}

// addMembers records fields and methods, promoted ones too. It leaves out those that an internal package has named.
func (all facts) addMembers(subject string, named types.Type) {
	receiver := named
	if !types.IsInterface(named) {
		receiver = types.NewPointer(named)
	}
	for selected := range types.NewMethodSet(receiver).Methods() {
		if method := selected.Obj(); method.Exported() && !isInternal(method.Pkg()) {
			all.add(subject, "method", method.Name()+" "+describe(method.Type()))
		}
		if types.IsInterface(named) { // a new method breaks every implementation
			all.add(subject, "requires", selected.Obj().Name())
		}
	}
	all.addStructFields(subject, named, map[types.Type]bool{})
}

func (all facts) addStructFields(subject string, of types.Type, seen map[types.Type]bool) {
	if pointer, ok := of.(*types.Pointer); ok {
		of = pointer.Elem()
	}
	structure, ok := of.Underlying().(*types.Struct)
	if !ok || seen[of] {
		return
	}
	seen[of] = true
	for field := range structure.Fields() {
		kind := describe(field.Type())
		if field.Exported() && !isInternal(field.Pkg()) && (!field.Embedded() || !strings.HasSuffix(kind, "internal")) {
			all.add(subject, "field", field.Name()+" "+kind)
		}
		if field.Embedded() {
			all.addStructFields(subject, field.Type(), seen)
		}
	}
}

func isInternal(p *types.Package) bool {
	return p != nil && strings.HasPrefix(p.Path(), module+"internal/")
}

var internalType = regexp.MustCompile(module + `internal/[\w/]+\.\w+`)

// describe spells a type without the names of parameters, and with the word "internal" for any type of an internal package.
func describe(kind types.Type) string {
	signature, isFunction := kind.(*types.Signature)
	if !isFunction {
		return strings.ReplaceAll(internalType.ReplaceAllString(types.TypeString(kind, nil), "internal"), module, "")
	}
	list := func(tuple *types.Tuple, variadic bool) string {
		var kinds []string
		for variable := range tuple.Variables() {
			kinds = append(kinds, describe(variable.Type()))
		}
		if last := len(kinds) - 1; variadic {
			kinds[last] = "..." + strings.TrimPrefix(kinds[last], "[]")
		}
		return "(" + strings.Join(kinds, ", ") + ")"
	}
	return strings.TrimSuffix("func"+list(signature.Params(), signature.Variadic())+" "+list(signature.Results(), false), " ()")
}
