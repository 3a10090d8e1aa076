package codeactions

import (
	"errors"
	"fmt"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// copies offers to declare a server for each agent that lacks it.
func copies(snap *snapshot.Snapshot, it *snapshot.Item) []Action {
	server, ok := it.Def.(*asset.Server)
	if !ok || it.Kept != 0 || it.Outside {
		return nil
	}
	var actions []Action
	for _, p := range snap.Providers {
		has := slices.ContainsFunc(p.Assets, func(a *asset.Asset) bool {
			return a.Kind == it.Kind && a.Name == it.Name && a.Native != asset.Misplaced
		})
		if has || p.Adapter.ServerFile == nil || p.Servers == nil || !snap.Env.InProject(p.Servers.Real) {
			continue
		}
		action := Action{Title: "Copy this server to " + p.Adapter.Title}
		var edit document.Edit
		err := copyable(it, server)
		if err == nil {
			edit, err = p.Adapter.ServerFile.Add(p.Servers, it.Name, server)
		}
		if err != nil {
			action.Refusal = fmt.Sprintf("It cannot be copied to %s: %v.", p.Adapter.Title, err)
		} else if action.Fix = (&finding.Fix{Title: action.Title, Edits: []document.Edit{edit}}); p.Servers.Text == "" {
			action.Fix.Create = p.Servers.Path
		}
		actions = append(actions, action)
	}
	return actions
}

// copyable says why no agent's shared file can take the server as it is.
func copyable(it *snapshot.Item, s *asset.Server) error {
	switch {
	case len(s.Extra) > 0:
		return fmt.Errorf("%s has no counterpart there", redact.Quote(s.Extra[0].Key))
	case it.Native == asset.Disabled:
		return errors.New("it is switched off, and the copy would start")
	case s.Transport == asset.Stdio && len(s.Command) == 0:
		return errors.New("it has no command")
	}
	texts := append(s.Words(), s.URL.String())
	secret := !slices.Equal(redact.Words(texts), texts)
	for _, v := range slices.Concat(s.Env, s.Headers) {
		// Any literal value in a personal file may be a secret, whatever it looks like.
		secret = secret || redact.Secrets(v.String()) != v.String() || v.IsLiteral() && (redact.SecretName(v.Name) || it.Scope != asset.Project || len(it.Layers) > 0)
	}
	if secret {
		return errors.New("it holds a value that may be a secret, and that file is shared; take it from a variable first")
	}
	return nil
}
