package shell

import (
	"path"
	"slices"
	"strings"
)

// A Role says how a call uses a word.
type Role uint8

// The roles.
const (
	Other    Role = iota // perhaps data, perhaps code
	Program              // the program itself, given as a path
	Source               // the script, folder or package that an interpreter runs
	Module               // a Python module
	Inline               // a command line for a shell
	Task                 // the name of a script in package.json
	Manifest             // a file that says what the program runs, found by its name
	Folder               // where the words after it are looked for
)

// An Operand is a word of a call that may lead to code.
type Operand struct {
	Word
	Role Role
}

// A runner is a program that runs other code.
type runner struct {
	first     Role     // of its first operand
	verbs     []string // the words that may come before that operand
	manifests []string
}

func runnerOf(name string) (runner, bool) {
	name = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".exe"), ".cmd"), "0123456789.")
	switch name {
	case "sh", "bash", "zsh", "dash", "fish", "source", "pwsh", "powershell", "node", "tsx", "ts-node", "python", "ruby", "perl", "php", "lua", "Rscript":
		return runner{first: Source}, true
	case "go":
		return runner{first: Source, verbs: []string{"run"}}, true
	case "deno":
		return runner{Source, []string{"run", "task"}, []string{"deno.json", "deno.jsonc"}}, true
	case "npm", "pnpm", "yarn", "bun":
		return runner{first: Task, verbs: []string{"run", "run-script"}}, true
	case "uv", "poetry", "pdm", "hatch":
		return runner{manifests: []string{"pyproject.toml"}}, true
	case "make", "gmake":
		return runner{manifests: []string{"GNUmakefile", "makefile", "Makefile"}}, true
	case "just":
		return runner{manifests: []string{"justfile", "Justfile", ".justfile"}}, true
	case "task":
		return runner{manifests: []string{"Taskfile.yml", "Taskfile.yaml"}}, true
	case "rake":
		return runner{manifests: []string{"Rakefile"}}, true
	case "mise":
		return runner{manifests: []string{"mise.toml", ".mise.toml"}}, true
	case "cargo":
		return runner{manifests: []string{"Cargo.toml", "build.rs", "src/main.rs"}}, true
	case "composer":
		return runner{manifests: []string{"composer.json"}}, true
	case "compose", "docker-compose":
		return runner{manifests: []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}}, true
	}
	return runner{}, false
}

// Operands classes the words of a call. A runner counts wherever it stands, so
// that wrappers such as env, timeout and "uv run" need no list of their own.
func (c Call) Operands() []Operand {
	var (
		out       []Operand
		current   runner
		manifests []string
		waiting   bool // for the runner's first operand
		flag      string
	)
	add := func(w Word, role Role) { out = append(out, Operand{w, role}) }
	for i, w := range c.Words {
		if name, value, joined := strings.Cut(w.Text, "="); joined && strings.HasPrefix(name, "-") {
			flag, w.Text = name, value
			if role := flagRole(flag, current, manifests); role == Other {
				add(w, Other)
				flag = ""
				continue
			}
		} else if strings.HasPrefix(w.Text, "-") {
			flag = w.Text
			continue
		}
		role, loads := flagRole(flag, current, manifests), slices.Contains([]string{"-r", "--require", "--import", "--loader", "--preload"}, flag)
		r, runs := runnerOf(w.Text)
		flag = ""
		switch {
		case i == 0 && w.Text == ".":
			current, waiting = runner{first: Source}, true
		case i == 1 && c.Words[0].Text == "cd":
			add(w, Folder)
		case role != Other:
			add(w, role)
			waiting = waiting && role == Folder
		case loads:
			add(w, Other)
		case waiting && slices.Contains(current.verbs, w.Text):
		case runs && (!waiting || current.first == Other):
			current, waiting, manifests = r, true, append(manifests, r.manifests...)
			if i == 0 && strings.Contains(w.Text, "/") {
				add(w, Program)
			} else {
				add(w, Other)
			}
		case i == 0 && strings.ContainsAny(w.Text, `/\`):
			add(w, Program)
		case waiting:
			add(w, current.first)
			waiting = false
		default:
			add(w, Other)
		}
	}
	for _, name := range manifests {
		add(Word{Text: name}, Manifest)
	}
	return out
}

// flagRole returns the role of the word that follows flag.
func flagRole(flag string, current runner, manifests []string) Role {
	switch flag {
	case "--directory", "--cwd", "--prefix", "--project", "--dir", "-C":
		return Folder
	case "-f", "--file", "--makefile", "--justfile", "--manifest-path":
		if len(manifests) > 0 {
			return Manifest
		}
	case "-m":
		if current.first == Source || len(manifests) > 0 {
			return Module
		}
	case "-c", "-lc", "-ec", "-ic", "-euc", "--eval", "-Command":
		// Code of another language fails to parse, or names no files.
		if current.first == Source {
			return Inline
		}
	}
	return Other
}

// IsCode reports whether a file's name says that it holds a program.
func IsCode(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".sh", ".bash", ".zsh", ".fish", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".py", ".pyz", ".rb", ".pl", ".php",
		".lua", ".r", ".go", ".java", ".jar", ".kts", ".swift", ".exs", ".dart", ".cs", ".csproj", ".dll", ".exe", ".wasm", ".ps1", ".bat", ".cmd", ".mk":
		return true
	}
	return false
}

// BuiltIn reports whether a command is one that every shell has itself.
func BuiltIn(name string) bool {
	const builtIn = " . : [ cd command echo eval exec exit export false printf pwd read return set source test true type unset "
	return strings.Contains(builtIn, " "+name+" ")
}
