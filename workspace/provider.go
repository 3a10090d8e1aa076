package workspace

import (
	"slices"
	"time"

	"obf-sidecar/workspace/discovery"
)

// longestHold bounds how long files that never rest can put off a withdrawal.
const longestHold = 5 * time.Second

// A provider is the loop's record of one lane.
type provider struct {
	lane            *discovery.Lane
	asked, answered uint64
	since           time.Time // when it last became busy

	disk, edit *discovery.Report // the last good ones
	reads      *discovery.ReadSet
	nested     []string // that it was last asked with
	failure    string

	// held is a result that withdraws something. It may have seen a save half
	// done, so it counts only once the files have rested after it.
	held              *discovery.Result
	heldAt, heldSince time.Time
	events            uint64 // the watcher's count when the disk was last read
}

func (p *provider) busy() bool { return p.answered < p.asked }

// sound reports whether its read set is that of a scan which has come to its end.
func (p *provider) sound() bool { return !p.busy() && p.reads != nil && p.failure == "" }

func (p *provider) affected(paths []string) bool {
	return len(paths) > 0 && (p.reads == nil || slices.ContainsFunc(paths, p.reads.Affected))
}

func (p *provider) sees(paths []string) bool {
	return len(paths) > 0 && (p.reads == nil || slices.ContainsFunc(paths, func(path string) bool { return p.reads.Has(path) || p.reads.Expects(path) }))
}

func (p *provider) request(r discovery.Request, events uint64) {
	if !p.busy() {
		p.since = time.Now()
	}
	if r.Fresh {
		p.events = events
	}
	p.asked++
	r.Seq, r.Last, p.nested = p.asked, p.disk, r.Nested
	p.lane.Request(r)
}

func (p *provider) receive(r discovery.Result, exact bool) {
	p.answered, p.reads = r.Seq, r.Reads
	switch {
	case exact || !withdraws(p.disk, r.Disk):
		p.adopt(&r)
	case p.held == nil:
		p.heldSince = time.Now()
		fallthrough
	default:
		if p.held == nil || p.held.Disk != r.Disk {
			p.heldAt = time.Now()
		}
		p.held = &r
	}
}

// release adopts a held result whose time has come, and reports whether it did.
func (p *provider) release(exact bool, events uint64, quiet time.Duration) bool {
	if p.held == nil || !exact && (events != p.events || time.Since(p.heldAt) < quiet) && time.Since(p.heldSince) < longestHold {
		return false
	}
	p.adopt(p.held)
	return true
}

func (p *provider) adopt(r *discovery.Result) {
	if p.held, p.failure = nil, r.Disk.Failure; p.failure == "" {
		p.disk, p.edit = r.Disk, r.Edit
	}
	if p.failure == "" && r.Edit.Failure != "" {
		p.edit = r.Disk
	}
}

// report stands in an empty report for one that has not come yet.
func (p *provider) report(r *discovery.Report) *discovery.Report {
	if r == nil {
		return &discovery.Report{Adapter: p.lane.Adapter}
	}
	return r
}

// withdraws reports whether something that the agent used is gone, broken or different.
func withdraws(before, after *discovery.Report) bool {
	if before == nil || before == after || after.Failure != "" {
		return false
	}
	now := make(map[string]int, len(after.Assets))
	for i, a := range after.Assets {
		now[a.ID] = i
	}
	for _, a := range before.Assets {
		i, found := now[a.ID]
		if a.Native.Live() && (!found || !after.Assets[i].Native.Live() || after.Assets[i].Digest() != a.Digest()) {
			return true
		}
	}
	return false
}
