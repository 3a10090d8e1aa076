package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"obf-sidecar/owners/process"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// expand fills in variables, and notes their values so that they can be masked.
func (u *upstream) expand(vars []asset.Variable) ([]string, error) {
	var pairs []string
	for _, v := range vars {
		value := ""
		for _, p := range v.Parts {
			text := p.Text
			switch {
			case p.File != "":
				content, _, err := document.Read(u.env.Expand(filepath.Dir(v.Node.File.Path), p.File), discovery.MaxConfig)
				if text = strings.TrimSpace(content); err != nil {
					return nil, fmt.Errorf("the file %s cannot be read: %s", redact.Quote(p.File), document.Cause(err))
				}
			case p.Variable != "" && u.env.IsSet(p.Variable):
				text = u.env.Getenv(p.Variable)
			case p.Variable != "" && !p.HasDefault:
				return nil, fmt.Errorf("the variable %s is not set where obf-sidecar runs", redact.Quote(p.Variable))
			}
			value, u.secrets = value+text, append(u.secrets, text, strings.TrimPrefix(text, "Bearer "))
		}
		pairs = append(pairs, v.Name+"="+value)
	}
	return pairs, nil
}

// dial returns a connection that lives as long as the upstream's context.
func (u *upstream) dial(transport asset.Transport) (sdk.Connection, error) {
	def := u.route.Def
	pairs, err := u.expand(append(def.Env[:len(def.Env):len(def.Env)], def.Headers...))
	if err != nil {
		return nil, err
	}
	if transport == asset.Stdio {
		words := def.Words()
		for i, shown := range redact.Words(words) {
			if word := words[i]; shown != word {
				u.secrets = append(u.secrets, word)
			}
		}
		u.child, err = process.Start(process.Spec{Dir: place.Join(u.env.Cwd, def.Dir.String()), Words: words, Env: append(u.env.Baseline(), pairs...)})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(u.ctx, u.child.Close)
		return NewLink(u.child.Stdout, u.child.Stdin, func() { go u.child.Close() }), nil
	}
	address, err := url.Parse(def.URL.String())
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	u.secrets = append(u.secrets, address.RawQuery, address.User.String(), address.Path)
	client := &http.Client{Transport: &origin{address, pairs, &u.protocol}}
	if transport == asset.SSE {
		return (&sdk.SSEClientTransport{Endpoint: address.String(), HTTPClient: client, MaxEventSize: MaxFrame}).Connect(u.ctx)
	}
	u.client = client
	// A retry only takes up a stream that the server has closed. No request is sent twice.
	return (&sdk.StreamableClientTransport{Endpoint: address.String(), HTTPClient: client, MaxEventSize: MaxFrame, MaxRetries: 2}).Connect(u.ctx)
}

// An origin speaks to the one that was approved and to no other, wherever a redirect or an event points.
type origin struct {
	url      *url.URL
	headers  []string
	protocol *atomic.Value
}

func (o *origin) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != o.url.Scheme || !strings.EqualFold(r.URL.Host, o.url.Host) {
		return nil, errors.New("it points to another origin, which was not approved")
	}
	r = r.Clone(r.Context())
	for _, pair := range o.headers {
		name, value, _ := strings.Cut(pair, "=")
		r.Header.Set(name, value)
	}
	if version, agreed := o.protocol.Load().(string); agreed {
		r.Header.Set("Mcp-Protocol-Version", cmp.Or(r.Header.Get("Mcp-Protocol-Version"), version))
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxFrame)
	}
	return response, err
}
