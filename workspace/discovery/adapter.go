package discovery

import (
	"io/fs"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
)

// An Adapter knows one ecosystem: its locations, its syntax and its precedence.
type Adapter struct {
	ID    string // "claude-code"
	Title string // "Claude Code"
	// Client is the name that the agent gives as an MCP client.
	Client string
	// Variables are those that change where the agent looks.
	Variables []string
	// Own marks the sidecar's own files. No agent reads them, and a conflict does not stop them.
	Own bool
	// Nested lists the names of the files and folders that matter below the
	// workspace folder. A background walk finds them.
	Nested []string
	// Load reports what the agent does when it starts in the workspace folder,
	// losers included. It reads through the scan, and does nothing else.
	Load func(*Scan)
	// Manual holds an entry for each code that only this adapter reports.
	Manual fs.FS
	// ServerFile, if set, says how the agent declares a project's servers.
	ServerFile *ServerFile
	// Hooks, if set, is how its command hooks are run.
	Hooks *asset.HookDialect
	// Syntax is how the sidecar's own commands are filled in.
	Syntax *asset.Syntax
}

// A ServerFile is how an agent declares a project's servers.
type ServerFile struct {
	// Add returns the edit that declares a server in file, or why the agent
	// cannot express it. The file has no text if it does not exist yet.
	Add func(file *document.File, name string, server *asset.Server) (document.Edit, error)
}

// Trust is what the user has told an agent about the project.
type Trust int

// The answers, in rising order of weight.
const (
	Undecided Trust = iota
	Trusted
	Distrusted
)

// A Report is the result of one scan. It is immutable once Load returns.
type Report struct {
	Adapter  *Adapter
	Assets   []*asset.Asset
	Findings finding.List
	Units    []*Unit
	Links    []Link
	// Unsupported lists the declarations that are no asset, and that the sidecar never runs.
	Unsupported []asset.Feature
	// Present says that the home or the project shows signs of the agent.
	Present bool
	Trust   Trust
	// Models are those that the user has defined for it.
	Models []asset.Model
	// Permit is the rules that the agent has for all its tools.
	Permit asset.Permit
	// Servers is the project's file for servers, with no text if it is absent.
	Servers *document.File
	// Blocker is the first file with a fault that stops the agent from starting.
	Blocker *document.File
	// Failure says why there is no result.
	Failure string
}
