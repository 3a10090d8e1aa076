package opencode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/script"
)

const maxExports = 1024

// A module is a JavaScript or TypeScript file, parsed and never run.
type module struct {
	unit    *discovery.Unit
	exports []export
	// reexports are those that come from another file, by name or as *.
	reexports []asset.Code
	imported  map[string]asset.Code // by the local name
	names     map[string]js.IExpr   // what the top level declares
}

type export struct {
	name  string
	value js.IExpr
}

// parseModule reports a syntax error with the effect, and then returns nil. The
// imports that are left once types are stripped become the unit's references.
func parseModule(u *discovery.Unit, effect string) *module {
	f := u.File
	tree, imports, fault := script.Parse(f)
	m := &module{unit: u, names: map[string]js.IExpr{}, imported: map[string]asset.Code{}}
	switch {
	case fault != nil && fault.TooDeep:
		u.Findings.Warn("limit-exceeded", fault.At, "obf-sidecar reads nothing from it.").Because("This file cannot be parsed: %s.", fault.Message)
		return nil
	case fault != nil:
		u.Rejected = true
		u.Findings.Error("syntax-error", fault.At, "%s", effect).Because("Invalid code: %s.", fault.Message)
		return nil
	case tree == nil:
		return m
	}
	for _, statement := range tree.List {
		m.statement(statement)
	}
	if len(m.exports)+len(m.reexports) > maxExports {
		u.Findings.Warn("limit-exceeded", f.Top(), "obf-sidecar reads nothing from it.").Because("This file has more than the limit of %d exports.", maxExports)
		return nil
	}
	for _, i := range imports[:min(len(imports), discovery.MaxRefs+1)] {
		at := m.find(i.Specifier, `"`+i.Specifier+`"`, "'"+i.Specifier+"'")
		u.Refs = append(u.Refs, discovery.Ref{At: at, Target: i.Specifier, Loose: i.Call})
	}
	// Code that asks whether it runs in Bun has another way too.
	if slices.ContainsFunc(tree.Undeclared, func(v *js.Var) bool { return v.String() == "Bun" }) && !strings.Contains(f.Text, "typeof Bun") {
		u.Refs = append(u.Refs, discovery.Ref{At: m.find("Bun", "Bun."), Target: "bun"})
	}
	m.exports = slices.DeleteFunc(m.exports, func(e export) bool {
		local, _ := e.value.(*js.Var)
		if local == nil || m.imported[local.String()].From == "" {
			return false
		}
		m.reexports = append(m.reexports, asset.Code{Export: e.name, From: m.imported[local.String()].From, Original: m.imported[local.String()].Original})
		return true
	})
	return m
}

func (m *module) statement(statement js.INode) {
	switch s := statement.(type) {
	case *js.ImportStmt:
		for _, alias := range append(s.List, js.Alias{Name: []byte("default"), Binding: s.Default}) {
			m.imported[string(alias.Binding)] = origin(s.Module, alias)
		}
	case *js.ExportStmt:
		if s.Module != nil {
			for _, alias := range s.List {
				if def := origin(s.Module, alias); def.From != "" && string(alias.Name) != "*" {
					def.Export = string(alias.Binding)
					m.reexports = append(m.reexports, def)
				}
			}
			return
		}
		if s.Default {
			m.exports = append(m.exports, export{"default", s.Decl})
			return
		}
		for _, name := range declare(m.names, s.Decl) {
			m.exports = append(m.exports, export{name, m.names[name]})
		}
		for _, alias := range s.List {
			local := alias.Name
			if local == nil {
				local = alias.Binding
			}
			if name := string(alias.Binding); name != "*" && name != "" {
				m.exports = append(m.exports, export{name, &js.Var{Data: local}})
			}
		}
	case *js.ExprStmt:
		if assign, ok := s.Value.(*js.BinaryExpr); ok && assign.Op == js.EqToken {
			if target, ok := assign.X.(*js.DotExpr); ok && target.X.String() == "module" && target.Y.String() == "exports" {
				m.exports = append(m.exports, export{"default", assign.Y})
			}
		}
	default:
		declare(m.names, s)
	}
}

// origin returns where a name comes from, if that is a file of the project.
func origin(quoted []byte, alias js.Alias) asset.Code {
	if from := strings.Trim(string(quoted), `"'`); strings.HasPrefix(from, ".") {
		return asset.Code{From: from, Original: cmp.Or(string(alias.Name), string(alias.Binding))}
	}
	return asset.Code{}
}

// declare notes the names that a statement binds, and returns them.
func declare(into map[string]js.IExpr, statement js.INode) []string {
	var names []string
	switch s := statement.(type) {
	case *js.FuncDecl:
		if s.Name != nil {
			names, into[s.Name.String()] = append(names, s.Name.String()), s
		}
	case *js.VarDecl:
		for _, binding := range s.List {
			if v, ok := binding.Binding.(*js.Var); ok {
				names, into[v.String()] = append(names, v.String()), binding.Default
			}
		}
	}
	return names
}

// find returns where word stands in the first of the spellings that the source
// has. The tree cannot say, because it is of the text without types.
func (m *module) find(word string, spellings ...string) document.Location {
	f := m.unit.File
	for _, spelling := range append(spellings, word) {
		if i := strings.Index(f.Text, spelling); i >= 0 {
			i += strings.LastIndex(spelling, word)
			return f.At(i, i+len(word))
		}
	}
	return f.Top()
}

func (m *module) findExport(name string) document.Location {
	return m.find(name, "export "+name, "export const "+name, "export async function "+name, "export function "+name)
}

// resolve follows names, parentheses and tool(x), which returns x.
func (m *module) resolve(e js.IExpr) js.IExpr {
	for range 16 {
		switch x := e.(type) {
		case *js.Var:
			e = m.names[x.String()]
		case *js.GroupExpr:
			e = x.X
		case *js.CallExpr:
			if name, ok := x.X.(*js.Var); !ok || name.String() != "tool" || len(x.Args.List) != 1 {
				return e
			}
			e = x.Args.List[0].Value
		default:
			return e
		}
	}
	return nil
}

type property struct {
	key   string
	value js.IExpr
}

// properties returns the named properties of an object literal. Complete is
// false for anything else, and where a spread or a computed key may add more.
func (m *module) properties(e js.IExpr) (list []property, complete bool) {
	object, complete := m.resolve(e).(*js.ObjectExpr)
	if !complete {
		return nil, false
	}
	for _, p := range object.List {
		name := p.Name
		if method, ok := p.Value.(*js.MethodDecl); ok {
			name = &method.Name.PropertyName
		}
		if name == nil || name.IsComputed() {
			complete = false
		} else {
			list = append(list, property{strings.Trim(string(name.Literal.Data), `"'`), p.Value})
		}
	}
	return list, complete
}

// returned gives what a function returns at its top level, and whether e is one.
func (m *module) returned(e js.IExpr) (value js.IExpr, isFunction bool) {
	var body js.BlockStmt
	switch f := m.resolve(e).(type) {
	case *js.ArrowFunc:
		body = f.Body
	case *js.FuncDecl:
		body = f.Body
	case *js.MethodDecl:
		body = f.Body
	default:
		return nil, false
	}
	for _, statement := range body.List {
		if r, ok := statement.(*js.ReturnStmt); ok {
			return r.Value, true
		}
		declare(m.names, statement)
	}
	return nil, true
}
