package sidecar

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"obf-sidecar/codeactions"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// A Model is the public form of one in the settings.
type Model struct {
	ID       string `json:"id"`
	Provider string `json:"provider,omitempty"`
	Name     string `json:"name"`
	Origin   string `json:"origin"`
}

func modelOf(m *settings.Model) *Model {
	if m == nil {
		return nil
	}
	return &Model{m.ID, m.Provider, m.Name, m.Origin()}
}

// A Request is what some agents or commands ask for, and what they get.
type Request struct {
	Request string `json:"request"`
	// Summary says how many ask for it, and How what becomes of it.
	Summary string   `json:"summary"`
	How     string   `json:"how"`
	Met     bool     `json:"met"`
	Model   *Model   `json:"model,omitzero"`
	Assets  []string `json:"assets"`
	// Targets are what it can be bound to.
	Targets []string `json:"targets"`
}

func requestOf(snap *snapshot.Snapshot, request string) Request {
	askers := snap.Askers(request)
	r := Request{Request: request, Summary: snapshot.Asking(askers, request), Assets: []string{}}
	for _, it := range askers {
		r.Assets = append(r.Assets, it.ID)
	}
	if len(askers) == 0 {
		return r
	}
	switch it := askers[0]; {
	case !strings.HasPrefix(request, snapshot.AgentRequest("")):
		r.Met, r.How, r.Model = it.Model.Model != nil, it.Model.How, modelOf(it.Model.Model)
	case it.Runner != nil:
		r.Met, r.How = true, "You bound it to the agent "+redact.Quote(it.Runner.Name)+"."
	default:
		r.How = it.Note.Message
	}
	r.Targets = codeactions.Targets(snap, askers[0])
	return r
}

// A ModelListing is the models in the settings, and the requests of this project.
type ModelListing struct {
	SchemaVersion int       `json:"schemaVersion"`
	Revision      uint64    `json:"revision"`
	Primary       string    `json:"primary,omitempty"`
	Fast          string    `json:"fast,omitempty"`
	Models        []*Model  `json:"models"`
	Requests      []Request `json:"requests"`
}

// Models lists them.
var Models = Action[None, *ModelListing]{Name: "obf.models", run: func(ctx context.Context, s *Host, _ None) (*ModelListing, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	snap := view.Disk
	agents := &snap.Settings.Agents
	l := &ModelListing{SchemaVersion: SchemaVersion, Revision: snap.Decisions.Revision, Primary: agents.Primary, Fast: agents.Fast, Requests: requests(snap)}
	for i := range agents.Models {
		l.Models = append(l.Models, modelOf(&agents.Models[i]))
	}
	return l, nil
}}

func requests(snap *snapshot.Snapshot) (all []Request) {
	made := map[string]bool{}
	for _, it := range snap.Items {
		made[it.Request()] = true
	}
	for _, request := range slices.Sorted(maps.Keys(made)) {
		if r := requestOf(snap, request); len(r.Assets) > 0 {
			all = append(all, r)
		}
	}
	return all
}

// BindArgs name a request, as it is spelt or by an asset that makes it.
type BindArgs struct {
	Request string `json:"request,omitempty"`
	ID      string `json:"id,omitempty"`
	// Model is primary, fast or an id; for a request for an agent, that agent's name.
	Model string `json:"model,omitempty"`
	Clear bool   `json:"clear,omitzero"`
	workspace.Fence
}

// A RequestReview is one review of everything that makes a request and awaits approval.
type RequestReview struct {
	SchemaVersion int    `json:"schemaVersion"`
	Revision      uint64 `json:"revision"`
	Request
	Reviews   []*Detail `json:"reviews"`
	Decisions []Offer   `json:"decisions"`
}

// BindModel binds a request, which approves nothing. It answers as ReviewRequest does.
var BindModel = Action[BindArgs, *RequestReview]{Name: "obf.bindModel", changes: true, run: func(ctx context.Context, s *Host, args BindArgs) (*RequestReview, error) {
	if (args.Model == "") != args.Clear {
		return nil, fault.New(fault.InvalidRequest, "obf.bindModel takes either a `model` or `clear`.")
	}
	view, request, err := s.Bind(ctx, cmp.Or(args.Request, args.ID), args.Model, args.Fence)
	if err != nil {
		return nil, err
	}
	s.note(activity.Decision, "bind "+request+" to "+cmp.Or(args.Model, "nothing"))
	return reviewRequest(s, view.Disk, request)
}}

// ReviewRequest returns that review.
var ReviewRequest = Action[BindArgs, *RequestReview]{Name: "obf.reviewRequest", run: func(ctx context.Context, s *Host, args BindArgs) (*RequestReview, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	request, err := workspace.FindRequest(view.Disk, cmp.Or(args.Request, args.ID))
	if err != nil {
		return nil, err
	}
	return reviewRequest(s, view.Disk, request)
}}

func reviewRequest(s *Host, snap *snapshot.Snapshot, request string) (*RequestReview, error) {
	r := &RequestReview{SchemaVersion: SchemaVersion, Revision: snap.Decisions.Revision, Request: requestOf(snap, request)}
	waiting := codeactions.Unapproved(snap, request)
	for _, it := range waiting {
		d, err := detail(s, snap, it)
		if err != nil {
			return nil, err
		}
		r.Reviews = append(r.Reviews, d)
	}
	if !s.ReadOnly {
		r.Decisions = offers(codeactions.ApproveAll(snap, waiting))
	}
	return r, nil
}

// Headline says what the request has come to.
func (r *Request) Headline() string {
	if r.Model == nil {
		return strings.TrimSpace(r.Summary + ". " + r.How)
	}
	return fmt.Sprintf("%s. The model is %s at %s. %s", r.Summary, redact.Quote(r.Model.Name), redact.Quote(r.Model.Origin), r.How)
}

// Markdown spells the review as a page.
func (r *RequestReview) Markdown() string {
	var out strings.Builder
	out.WriteString("# The request " + redact.Quote(r.Request.Request) + "\n\n" + r.Headline() + "\n\n")
	if len(r.Reviews) == 0 {
		return out.String() + "None of them awaits approval.\n"
	}
	fmt.Fprintf(&out, "Awaiting approval: %d. To give it, open the code actions anywhere on this page.\n", len(r.Reviews))
	for _, d := range r.Reviews {
		block(&out, "The "+d.Asset.Kind.Noun()+" "+redact.Quote(d.Asset.Name), strings.Join(slices.Concat(d.Sources, d.Notes), "\n")+"\n\n"+cmp.Or(d.Diff, d.Review))
	}
	return out.String() + "\n" + Caveat + "\n"
}
