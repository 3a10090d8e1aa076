package sidecar

import (
	"cmp"
	"context"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/snapshot"
)

// A Source is a file or folder that an agent reads.
type Source struct {
	ID        string      `json:"id"`
	Ecosystem string      `json:"ecosystem"`
	Scope     asset.Scope `json:"scope"`
	Path      string      `json:"path"`
	Mode      string      `json:"mode"` // on, off, ask or updates
	Assets    int         `json:"assets"`
	InUse     int         `json:"inUse"`
}

// A SourceListing is the sources of a workspace.
type SourceListing struct {
	SchemaVersion int      `json:"schemaVersion"`
	Revision      uint64   `json:"revision"`
	Sources       []Source `json:"sources"`
}

func sources(snap *snapshot.Snapshot) *SourceListing {
	l := &SourceListing{SchemaVersion: SchemaVersion, Revision: snap.Decisions.Revision}
	index := map[string]int{}
	for _, it := range snap.Items {
		id := discovery.SourceID(it.Asset)
		if _, known := index[id]; !known && (it.Native.Live() || it.Kept != 0) {
			mode := cmp.Or(snap.Records().Switches[id].Position(), snap.Decisions.In("").Switches[id].Position(), "on")
			index[id], l.Sources = len(l.Sources), append(l.Sources, Source{ID: id, Ecosystem: it.Ecosystem, Scope: it.Scope, Path: it.Source, Mode: string(mode)})
		}
		if i, known := index[id]; known {
			if l.Sources[i].Assets++; it.State.Serves() {
				l.Sources[i].InUse++
			}
		}
	}
	return l
}

// Sources lists the sources.
var Sources = Action[None, *SourceListing]{Name: "obf.sources", run: func(ctx context.Context, s *Host, _ None) (*SourceListing, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	return sources(view.Disk), nil
}}
