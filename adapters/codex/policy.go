package codex

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
)

// policyTokens splits Starlark into comments, strings, names and single signs.
var policyTokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`#.*|(?s:""".*?""")|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S`)
})

// rulesReader reads the arguments of command rules. It evaluates nothing.
var rulesReader = &discovery.Reader{Limit: discovery.MaxConfig, Parse: func(u *discovery.Unit, _ *place.Env) {
	argument, previous, depth, words := "", "", 0, 0
	for _, span := range policyTokens().FindAllStringIndex(u.File.Text, -1) {
		at := u.File.At(span[0], span[1])
		switch token := at.Text(); {
		case token[0] == '#':
			continue
		case token == "=":
			argument, depth, words = previous, 0, 0
		case token == "[":
			depth++
		case token == "]":
			depth--
		case (token == "," || token == ")") && depth <= 0:
			argument = ""
		case len(token) < 2 || token[0] != '"' && token[0] != '\'':
		case argument == "decision" && previous == "=":
			checkDecision(u, at, token[1:len(token)-1])
		case argument == "pattern":
			word := token[1 : len(token)-1]
			if word == "*" {
				u.Findings.Warn("rule-never-matches", at, "%s takes `*` as a literal word, so this rule misses its command. A pattern is a prefix, and needs no wildcard.", agent)
			} else if words == 0 && strings.Contains(word, " ") && !strings.Contains(word, "/") {
				f := u.Findings.Warn("rule-never-matches", at, "%s takes each string as one word, so this rule misses its command.", agent)
				if depth == 1 && !strings.ContainsAny(word, `\"'`) {
					f.Replace("Split it into words", `"`+strings.Join(strings.Fields(word), `", "`)+`"`)
				}
			}
			words++
		}
		previous = at.Text()
	}
}}

func checkDecision(u *discovery.Unit, at document.Location, decision string) {
	if slices.Contains([]string{"allow", "prompt", "forbidden"}, decision) {
		return
	}
	u.Rejected, u.Fatal = true, true
	f := u.Findings.Error("wrong-type", at, noStart).Because("`decision` must be `allow`, `prompt` or `forbidden`.")
	if right := map[string]string{"deny": "forbidden", "forbid": "forbidden", "block": "forbidden", "ask": "prompt"}[decision]; right != "" {
		f.Replace("Change it to `"+right+"`", document.Quote(right))
	}
}

func (l *loader) policies() {
	for _, y := range l.layers {
		dir := filepath.Join(y.dir, "rules")
		for _, found := range l.Find(dir, discovery.Search{Suffix: ".rules"}) {
			if u := l.Read(found.Path, rulesReader); u != nil && u.Fatal && y.active() {
				l.Block(u.File)
			}
		}
		kit.MisplacedFolder(l.Scan, dir, ".md", kit.Stray{Kind: asset.KindInstruction, Scope: y.scope, Why: "That folder holds `.rules` files with command policy; guidance belongs in `AGENTS.md`."})
	}
}
