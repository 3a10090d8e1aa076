package imports

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// maxID leaves a server's tools some room in a name of 64 characters.
const maxID = 40

func (r *run) servers() (*document.File, *document.Node, error) {
	f, root, err := r.parse(own.Servers(r.env), document.ParseJSON)
	return f, root.Get(own.ServersKey), err
}

func (r *run) planServers(p *Plan) error {
	p.Target = r.env.Display(own.Servers(r.env))
	found, err := r.serverCopies()
	if err != nil {
		return err
	}
	copies := r.indexCopies(found)
	_, present, _ := r.servers() // serverCopies has read it
	taken := map[string]bool{}
	for _, entry := range present.Members() {
		taken[entry.Key] = true
	}
	sets := r.originals(asset.KindServer)
	for _, set := range sets {
		c, origin := r.candidate(set)
		def := *set[0].Def.(*asset.Server)
		c.Transport, p.Candidates = def.Transport, append(p.Candidates, c)
		if code, message := unfit(&def); code != "" && c.Open() {
			c.set(NeedsSetup, code, message)
		} else if len(def.Extra) > 0 && c.Reason != nil && c.Reason.Code == "unsupported" {
			c.set(NeedsSetup, "unknown-field", "It has the field "+redact.Quote(def.Extra[0].Key)+", which obf-sidecar cannot honour.")
		}
		if def.Extra = nil; origin.Project != "" {
			def.Extra = []*document.Node{{Key: "project", Kind: document.String, Value: r.projectPath()}}
		}
		bare, err := r.native().ServerFile.Add(document.NewFile("", "", ""), "it", &def)
		if err != nil && c.Open() {
			c.set(NeedsSetup, "not-expressible", fmt.Sprintf("obf-sidecar's own file cannot hold it: %v.", err))
		}
		origin.Sum = entrySum(document.ParseJSON(document.NewFile("", "", bare.New)).Root.Get(own.ServersKey, "it"))
		r.digest.Strings(origin.Sum)
		c.apply = func() error { return r.addServer(c.NativeID, def, origin) }
		if copied := copies.of(c); copied != nil {
			c.NativeID = copied.Name
			c.against(copied, !copied.Updatable && (copied.origin.Sum == origin.Sum || !c.Open()), c.apply)
		} else if c.Open() {
			// A name of its own is kept free for each of the others.
			c.NativeID = nativeID(c.Name, c.Ecosystem, func(id string) bool {
				return taken[id] || id != c.Name && slices.ContainsFunc(sets, func(other []*snapshot.Item) bool { return other[0].Name == id })
			})
			if taken[c.NativeID] = true; c.NativeID != c.Name {
				c.set(Eligible, "renamed", "Its name is taken or too long, so its tools will start with "+redact.Quote(c.NativeID)+".")
			}
		}
	}
	return nil
}

func (r *run) projectPath() string {
	if place.Within(r.env.Home, r.env.Main) {
		return "~" + filepath.ToSlash(r.env.Main[len(r.env.Home):])
	}
	return r.env.Main
}

// nativeID returns the name, then that with the ecosystem, then that with the smallest number that is free.
func nativeID(name, ecosystem string, taken func(string) bool) string {
	for n := 0; ; n++ {
		id := name
		if n > 0 {
			id += "-" + ecosystem
		}
		if n > 1 {
			id += "-" + strconv.Itoa(n)
		}
		if len(id) > maxID {
			id = fmt.Sprintf("%.*s-%.4x", maxID-9, asset.ToolName(id), sha256.Sum256([]byte(id)))
		}
		if !taken(id) {
			return id
		}
	}
}

// rename gives the one candidate that is selected the id that the user wants.
func (r *run) rename(p *Plan) error {
	_, present, err := r.servers()
	for _, c := range p.Candidates {
		if c.Selected && c.NativeID != r.NativeID && present.Get(r.NativeID) != nil {
			return fault.New(fault.Conflict, "%s has a server %s, and nothing is overwritten.", redact.Quote(p.Target), redact.Quote(r.NativeID))
		} else if c.Selected {
			if c.NativeID = r.NativeID; c.Disposition == Eligible {
				c.Reason = nil
			}
		}
	}
	return err
}

// unfit says why a copy could hold a credential. It names a variable or a header, and shows no value.
func unfit(s *asset.Server) (code, message string) {
	for i, vars := range [][]asset.Variable{s.Env, s.Headers} {
		for _, v := range vars {
			if slices.ContainsFunc(v.Parts, func(p asset.Part) bool {
				scheme := len(v.Parts) > 1 && slices.Contains([]string{"bearer ", "basic ", "token "}, strings.ToLower(p.Text))
				harmless := p.HasDefault && !redact.SecretName(v.Name) && !redact.SecretName(p.Variable) && redact.Secrets(p.Text) == p.Text
				return p.Text != "" && !scheme && !harmless
			}) {
				return []string{"literal-env", "literal-header"}[i], "The value of " + redact.Quote(v.Name) + " is written out, and could be a secret. Take it from a variable, or add the server by hand."
			}
		}
	}
	words, address := append(s.Words(), s.Dir.String()), s.URL.String()
	_, rest, _ := strings.Cut(address, "://")
	host, path, _ := strings.Cut(rest, "/")
	switch {
	case !slices.Equal(redact.Words(words), words):
		return "secret-argument", "One of its arguments looks like a secret."
	case strings.Contains(host, "@") || strings.ContainsAny(rest, "?#") || redact.Secrets(address) != address || slices.ContainsFunc(strings.Split(path, "/"), redact.Credential):
		return "url-credentials", "Its address has user info, a query, a fragment, or a part that looks like a secret."
	}
	return "", ""
}

// entrySum leaves out what the user is meant to change.
func entrySum(entry *document.Node) string {
	var d asset.Digest
	d.Members(slices.DeleteFunc(slices.Clone(entry.Members()), func(n *document.Node) bool {
		return n.Key == "enabled" || n.Key == "autoStart" || n.Key == own.OriginKey
	}))
	return short(&d)
}

func (r *run) addServer(id string, def asset.Server, origin *asset.Origin) error {
	f, present, err := r.servers()
	if err != nil {
		return err
	}
	def.Extra = slices.Concat(def.Extra, document.ParseJSON(document.NewFile("", "", `{"enabled": false, "autoStart": false, "`+own.OriginKey+`": `+spell(origin)+`}`)).Root.Items)
	edit, err := r.native().ServerFile.Add(f, id, &def)
	if err != nil {
		return fault.New(fault.InvalidRequest, "The server %s cannot be added: %v.", redact.Quote(id), err)
	}
	created := !r.file(f.Path).exists
	r.write(f.Path, document.Apply(f.Text, []document.Edit{edit}))
	f, now, err := r.servers()
	if err != nil || len(present.Members()) > 0 {
		return err
	}
	span := entrySpan(now.Get(id))
	return r.frame(f.Path, own.Frame{Before: f.Text[edit.At.Start:span.Start], After: f.Text[span.End : edit.At.Start+len(edit.New)], Created: created})
}

// entrySpan is an entry as it was inserted: with the line break before it, and the comma after it.
func entrySpan(entry *document.Node) document.Span {
	text, span := entry.File.Text, entry.Extent().Span
	if before, broken := strings.CutSuffix(strings.TrimRight(text[:span.Start], " \t"), "\n"); broken {
		span.Start = len(strings.TrimSuffix(before, "\r"))
	}
	if strings.HasPrefix(text[span.End:], ",") {
		span.End++
	}
	return span
}

func (r *run) serverCopies() (copies []*Copy, err error) {
	f, present, err := r.servers()
	for _, entry := range present.Members() {
		origin, id := asset.OriginOf(entry.Get(own.OriginKey)), entry.Key
		if origin.IDs(r.env.Project) == nil {
			continue
		}
		c := r.newCopy(Servers, origin, id, f.Path)
		c.Enabled, c.Edited, c.undo = !entry.Get("enabled").False(), entrySum(entry) != origin.Sum, func() error { return r.removeServer(id) }
		c.enable = func(on bool) error {
			f, now, err := r.servers()
			edit := document.InsertJSON(now.Get(id), `"enabled": `+strconv.FormatBool(on))
			if n := now.Get(id, "enabled"); n != nil {
				edit = document.Edit{At: n.Location, New: strconv.FormatBool(on)}
			}
			r.write(f.Path, document.Apply(f.Text, []document.Edit{edit}))
			return err
		}
		copies = append(copies, c)
	}
	return copies, err
}

func (r *run) removeServer(id string) error {
	f, present, err := r.servers()
	if err != nil {
		return err
	}
	entry, rest := present.Get(id), present.Without(func(n *document.Node) bool { return n.Key == id })
	span := entrySpan(entry)
	// What follows on its line must not end up in a comment.
	joined := document.ParseJSON(document.NewFile("", "", f.Text[:span.Start]+f.Text[span.End:])).Root.Get(own.ServersKey)
	if joined == nil || joined.JSON() != rest.JSON() {
		r.write(f.Path, document.Apply(f.Text, document.RemoveJSON(present, entry)))
		return nil
	}
	// The last of several has no comma, so the one before it loses its own.
	if n := len(present.Items); n > 1 && present.Items[n-1] == entry && f.Text[span.End-1] != ',' {
		if comma := present.Items[n-2].End; f.Text[comma] == ',' {
			r.write(f.Path, f.Text[:comma]+f.Text[comma+1:])
			span.Start, span.End = span.Start-1, span.End-1
		}
	}
	return r.cut(f.Path, span, len(rest.Items) == 0)
}
