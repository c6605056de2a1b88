package probe

import "github.com/tokenlag/tokenlag/internal/suite"

// A step is one run of one probe, which each arm sends in turn.
type step struct {
	probe *suite.Probe
	run   int
	arms  []*arm
}

// steps puts every probe's run 0 first, so that a probe which cannot work costs no warm run of
// the others. The probes then take turns, so that a slow spell falls on all alike. Each turn has an
// order of its own, or a gateway that deals requests in turn would always give a probe the same replicas.
func (r *round) steps() []step {
	var cold, apart []step
	var inTurns [][]step
	for i := range r.Probes {
		runs := r.runsOf(&r.Probes[i])
		cold = append(cold, runs[0])
		if r.takesTurns(r.Probes[i]) {
			inTurns = append(inTurns, runs[1:])
		} else {
			apart = append(apart, runs[1:]...)
		}
	}
	steps := cold
	for run := range r.Runs {
		for _, i := range r.random.Perm(len(inTurns)) {
			steps = append(steps, inTurns[i][run])
		}
	}
	return append(steps, apart...)
}

func (r *round) runsOf(probe *suite.Probe) []step {
	steps, order := make([]step, r.Runs+1), r.arms
	for run := range steps {
		// Runs 1 and 2, 3 and 4 and so on hold one pair in each order, so that the
		// arms stay balanced against a drift, and wherever the round stops.
		if len(order) == 2 && (run%2 == 0 || r.random.IntN(2) == 0) {
			order = []*arm{order[1], order[0]}
		}
		steps[run] = step{probe, run, order}
	}
	return steps
}

// takesTurns is false for a probe whose timings depend on what the server was asked just before: another
// prompt may evict its own from the cache, and Ollama loads a model anew for other options, such as num_ctx.
func (r *round) takesTurns(probe suite.Probe) bool {
	work := probe.Work()
	_, hasOptions := work.ExtraBody["options"]
	return work.Cache == suite.CacheBust && r.Head.api.SendsCachePrefix() && !hasOptions
}
