package probe

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A SuitePlan is a round over all the endpoints and models of a suite.
type SuitePlan struct {
	// Plan has every probe and no client: Head and Base are set only in the Parts.
	Plan
	Targets []Target
	// Pairs, unless 0, replaces Runs for the probes that have a base.
	Pairs int
}

// RunsOf returns the most warm runs that one of the plan's probes gets.
func (p SuitePlan) RunsOf(probe suite.Probe) int { return p.runsTo(p.TargetOf(probe)) }

func (p SuitePlan) runsTo(target Target) int {
	if target.Base == nil {
		return p.Runs
	}
	return cmp.Or(p.Pairs, p.Runs)
}

// A Target is one model on one endpoint, with the clients that ask it.
type Target struct {
	// Endpoint and Model are as the probes give them: empty for [endpoint], and for the endpoint's own model.
	Endpoint, Model string
	// Base is nil unless the round is paired.
	Head, Base *Client
	// earlier is set where Base sends the probes' old requests.
	earlier *earlierTarget
}

func (t Target) takes(probe suite.Probe) bool {
	return probe.Endpoint == t.Endpoint && probe.Model == t.Model && reflect.DeepEqual(earlierTargetOf(probe), t.earlier)
}

// TargetOf returns the target that one of the plan's probes is sent to.
func (p SuitePlan) TargetOf(probe suite.Probe) Target {
	return p.Targets[slices.IndexFunc(p.Targets, func(t Target) bool { return t.takes(probe) })]
}

// Parts splits a plan into one for each target that it has probes for, with Head and Base set.
func (p SuitePlan) Parts() []Plan {
	var parts []Plan
	for _, target := range p.Targets {
		part := p.Plan
		part.Head, part.Base, part.Runs = target.Head, target.Base, p.runsTo(target)
		part.Probes = slices.DeleteFunc(slices.Clone(p.Probes), func(probe suite.Probe) bool { return !target.takes(probe) })
		if len(part.Probes) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// URLs returns those of the head's endpoints, each once and without secrets.
func (p SuitePlan) URLs() []string {
	var urls []string
	for _, part := range p.Parts() {
		if !slices.Contains(urls, part.Head.URL()) {
			urls = append(urls, part.Head.URL())
		}
	}
	return urls
}

// Close closes the kept connections of every target.
func (p SuitePlan) Close() {
	for _, target := range p.Targets {
		target.Head.Close()
		if target.Base != nil {
			target.Base.Close()
		}
	}
}

// lanes groups the parts by server. Those of one server take turns, or each would be timed under the other's load.
func (p SuitePlan) lanes() [][]Plan {
	var lanes [][]Plan
	for _, part := range p.Parts() {
		// A part whose arms are on two servers joins their lanes.
		var joined []Plan
		lanes = slices.DeleteFunc(lanes, func(lane []Plan) bool {
			shares := slices.ContainsFunc(lane, part.sharesServer)
			if shares {
				joined = append(joined, lane...)
			}
			return shares
		})
		lanes = append(lanes, append(joined, part))
	}
	return lanes
}

func (p Plan) sharesServer(other Plan) bool {
	servers := func(part Plan) []string { return []string{part.Head.server, cmp.Or(part.Base, part.Head).server} }
	return slices.ContainsFunc(servers(p), func(server string) bool { return slices.Contains(servers(other), server) })
}

// Run is RunRound for each part of a plan, on different servers at the same time. A part that
// gives up leaves the others to finish, and the error then joins the *StopError of each.
// It calls emit and the plan's Explain and Note one at a time.
func Run(ctx context.Context, plan SuitePlan, emit func(ledger.Row) error) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	shared := &sharedRound{plan: plan, emit: emit}
	lanes := plan.lanes()
	stops := make([]error, len(lanes))
	var running sync.WaitGroup
	for i, lane := range lanes {
		running.Go(func() {
			for _, part := range lane {
				err := shared.run(ctx, part)
				if err != nil && !errors.As(err, new(*StopError)) {
					abort(err)
					return
				}
				stops[i] = errors.Join(stops[i], err)
			}
		})
	}
	running.Wait()
	return cmp.Or(context.Cause(ctx), errors.Join(stops...))
}

// A sharedRound makes one round of the parts' rows.
type sharedRound struct {
	plan  SuitePlan
	emit  func(ledger.Row) error
	mutex sync.Mutex
}

func (r *sharedRound) run(ctx context.Context, part Plan) error {
	if r.plan.Explain != nil {
		part.Explain = func(row ledger.Row, why string) {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.plan.Explain(row, why)
		}
	}
	if r.plan.Note != nil {
		part.Note = func(sentence string) {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.plan.Note(sentence)
		}
	}
	return RunRound(ctx, part, func(row ledger.Row) error {
		row.PlannedProbes = len(r.plan.Probes)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return r.emit(row)
	})
}
