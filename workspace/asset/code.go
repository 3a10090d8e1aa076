package asset

import "strings"

// Code is an export of a JavaScript or TypeScript file: a tool, or a hook of a plugin.
type Code struct {
	Export string
	Source Body
	// From is the import that a re-export names, and Original the name that it has there.
	From, Original string
	// Phase is ToolBefore or ToolAfter for such a hook.
	Phase string
	// Program is set for a tool, and shared by all those of its file.
	Program *Program
}

// Behaviour implements Definition. The other modules are among the asset's covered files.
func (c *Code) Behaviour(d *Digest) { d.Strings(c.Export, string(c.Source.Sum[:])) }

// A Program is a file with all that it imports. A bundle is made of exactly this.
type Program struct {
	Entry   string             // the real path of the file
	Modules map[string]*Module // by real path
	// Exports are those that reading it shows to be tools, and Stem is what their names start with.
	Exports []string
	Stem    string
}

// ToolName returns the name of the tool that an export is.
func (p *Program) ToolName(export string) string {
	if export == "default" {
		return p.Stem
	}
	return p.Stem + "_" + export
}

// A Module is one file of a program.
type Module struct {
	Source Body
	// Imports leads from a specifier to a real path. One that it lacks is Node's own, or has a shim.
	Imports map[string]string
	// Package is the folder of the installed package that it belongs to, if any.
	Package string
}

// Shimmed reports whether a package works without an install.
func Shimmed(specifier string) bool {
	return specifier == "zod" || specifier == "zod/v4" || specifier == "@opencode-ai/plugin" || specifier == "@opencode-ai/plugin/tool"
}

// PackageName returns the package that a specifier is in.
func PackageName(specifier string) string {
	parts := strings.SplitN(specifier, "/", 3)
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}
