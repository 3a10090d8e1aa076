package settings

import (
	"errors"
	"fmt"
	"strings"

	"obf-sidecar/workspace/redact"
)

// The names that stand for whichever model the settings give that role.
const (
	Primary = "primary"
	Fast    = "fast"
)

// Agents are the models that tasks can run on.
type Agents struct {
	Primary, Fast string
	MaxSteps      int `mapstructure:"max_steps"`
	Models        []Model
}

// A Model is an endpoint that agents may be bound to.
type Model struct {
	ID, Provider, Name, Endpoint, Effort string
	Imported                             string
	KeyEnv                               string  `mapstructure:"key_env"`
	APIKey                               string  `mapstructure:"api_key"`
	TimeoutSec                           float64 `mapstructure:"timeout_sec"`
}

// KeySource says where the key comes from, and is empty if there is none.
func (m *Model) KeySource() string {
	switch {
	case m.KeyEnv != "":
		return "the variable " + m.KeyEnv
	case m.APIKey != "":
		return "your settings"
	}
	return ""
}

// Origin returns as much of the endpoint as a listing may show.
func (m *Model) Origin() string {
	scheme, rest, _ := strings.Cut(m.Endpoint, "://")
	host := rest[:strings.IndexAny(rest+"/", "/?#")]
	if host = host[strings.LastIndexByte(host, '@')+1:]; host == "" || scheme != "http" && scheme != "https" {
		return ""
	}
	return scheme + "://" + host
}

// Referred returns the models that a reference names: by id, or as provider/name. A bare name is not enough.
func (a *Agents) Referred(reference string) []*Model {
	var found []*Model
	for i, m := range a.Models {
		if reference != "" && (m.ID == reference || m.Provider != "" && m.Provider+"/"+m.Name == reference) {
			found = append(found, &a.Models[i])
		}
	}
	return found
}

// Find returns the model of a role or an id. Its error is a clause for a sentence.
func (a *Agents) Find(target string) (*Model, error) {
	id, role := map[string]string{Primary: a.Primary, Fast: a.Fast}[target]
	if id != "" {
		return a.ByID(id)
	} else if role && a.Referred(target) == nil {
		return nil, errors.New("your settings have no `agents." + target + "`")
	}
	return a.ByID(target)
}

// ByID is Find for an id alone.
func (a *Agents) ByID(id string) (*Model, error) {
	var found *Model
	for i, m := range a.Models {
		if m.ID == id && found != nil {
			return nil, fmt.Errorf("several models in your settings have the id %s", redact.Quote(id))
		} else if m.ID == id {
			found = &a.Models[i]
		}
	}
	switch {
	case found == nil:
		return nil, fmt.Errorf("your settings have no model %s", redact.Quote(id))
	case found.Name == "" || found.Origin() == "":
		return nil, fmt.Errorf("the model %s in your settings lacks a `name`, or an `endpoint` that is an HTTP address", redact.Quote(id))
	}
	return found, nil
}

// InheritsModels reports whether the models in force are the machine's, which a list of the user's would replace.
func (s *Settings) InheritsModels() bool {
	return len(s.base.Get("agents", "models").Elements()) > 0 && s.user.Get("agents", "models") == nil
}
