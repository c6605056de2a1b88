package history

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Past is what came before a check, beside its baseline.
type Past struct {
	// Log is nil where nothing is known.
	Log *Log
	// Suite picks among the kept rounds. See Name.
	Suite   string
	Options Options
	// Proposed marks the check of a pull request, whose round says nothing of the endpoint's own course.
	Proposed bool
}

// Add takes over the rounds of a log.
func (p *Past) Add(log *Log) {
	if p.Log == nil {
		p.Log = new(Log)
	}
	p.Log.join(log)
}

// AddRounds takes rounds of the ledger that is checked.
func (p *Past) AddRounds(rounds []ledger.Round) {
	var log Log
	for _, round := range rounds {
		for i := range round.Rows {
			log.AddRow(&round.Rows[i])
		}
	}
	p.Add(&log)
}

// Of returns the series that leads up to a checked round, and ends with it.
// The round of a pull request has no part in its levels and changes.
func (p Past) Of(tag string, probe gate.Probe, verdict gate.Verdict) Series {
	var log Log
	log.AddAccepted(tag, probe.Name, probe.Baseline)
	log.AddAccepted(tag, probe.Name, []gate.Round{probe.Current})
	current := log.sum(log.entry(entryKey{tag, probe.Name, probe.Current.ID})).Round
	current.Verdict = verdict
	if p.Log != nil {
		log.fingerprints = p.Log.fingerprints
		for _, e := range p.Log.entries {
			if e.tag == tag && e.probe == probe.Name && (e.kept == nil || e.kept.Suite == p.Suite) {
				*log.entry(e.entryKey) = *e
			}
		}
	}

	s := Series{Name: Name{Tag: tag, Probe: probe.Name}}
	for _, kept := range log.Rounds() {
		if kept.ID == current.ID {
			current.Commit = kept.Commit
		} else if current.Time.IsZero() || !kept.Time.After(current.Time) {
			s.Rounds = append(s.Rounds, kept.Round)
		}
	}
	s.order()
	if p.Proposed {
		s.follow(p.Options)
	}
	s.Rounds = append(s.Rounds, current)
	if !p.Proposed {
		s.follow(p.Options)
	}
	return s
}

// An Onset is what the rounds before a check show of its trouble.
type Onset struct {
	// Changes and Incidents are those that it goes back to.
	Changes   []Change
	Incidents []Incident
	// Failing counts the rounds right before it that had the same verdict, and FailingFrom is the first one's place.
	Failing, FailingFrom int
	// Beyond is a metric in which the checked round is clearly worse than even the round before it, if any.
	Beyond metric.Key
}

// Earlier reports whether the trouble began before the checked round.
func (o Onset) Earlier() bool { return len(o.Changes)+len(o.Incidents)+o.Failing > 0 }

// OnsetOf looks for the start of a regression or a reroute in a series from Past.Of.
func (s Series) OnsetOf(result gate.ProbeResult) Onset {
	var onset Onset
	previous := len(s.Rounds) - 2
	if previous < 0 {
		return onset
	}
	for _, change := range s.Changes {
		if change.Standing && s.leadsTo(change.Departure, result) {
			if result.Where != "" {
				change.Where, change.Evidence = "", nil // The check names the side, and knows more than a kept round may.
			}
			onset.Changes = append(onset.Changes, change)
		}
	}
	for _, incident := range s.Incidents {
		if incident.Ongoing && incident.At <= previous && s.leadsTo(incident.Departure, result) {
			onset.Incidents = append(onset.Incidents, incident)
		}
	}
	// An earlier verdict was reached against an earlier baseline, so the figures must bear it out.
	shown := result.Verdict == gate.Reroute
	for _, m := range Followed {
		figure, has := s.Rounds[previous].Metrics[m.Key]
		shown = shown || has && explains(Departure{Metric: m.Key, After: figure.Value}, result)
		if found, failed := regressed(result, m.Key); has && failed && onset.Beyond == "" && beyond(m, found, figure.Value) {
			onset.Beyond = m.Key
		}
	}
	for at := previous; shown && at >= 0 && s.Rounds[at].Verdict == result.Verdict; at-- {
		onset.Failing, onset.FailingFrom = onset.Failing+1, at
	}
	return onset
}

// regressed returns the figures by which a metric failed. TTFT stands for itself with the network allowed for too.
func regressed(result gate.ProbeResult, key metric.Key) (gate.MetricResult, bool) {
	keys := []metric.Key{key}
	if key == metric.TTFT || key == metric.NetTTFT {
		keys = []metric.Key{metric.TTFT, metric.NetTTFT}
	}
	for _, results := range []map[metric.Key]gate.MetricResult{result.Metrics, result.Creep} {
		for _, key := range keys {
			if results[key].Status == gate.Regressed {
				return results[key], true
			}
		}
	}
	return gate.MetricResult{}, false
}

// leadsTo is explains for any departure of the series. A swap explains a check that found the same weights.
func (s Series) leadsTo(d Departure, result gate.ProbeResult) bool {
	if d.Swap == nil {
		return explains(d, result)
	}
	return result.Swap != nil && swapIn(s.Rounds[len(s.Rounds)-1], s.Rounds[d.At].Fingerprints) == nil
}

// explains reports whether a departure led to the model that now answers, or a good part of the way from
// the baseline to the checked round. One that the baseline has since accepted does neither.
func explains(d Departure, result gate.ProbeResult) bool {
	if d.Metric == Model {
		return result.ReroutedShare > 0 && slices.ContainsFunc(d.To, func(model string) bool {
			return !slices.Contains(d.From, model) && !slices.Contains(result.BaselineModels, model)
		})
	}
	found, failed := regressed(result, d.Metric)
	return failed && gate.Explains(d.After-found.Baseline, found.Current-found.Baseline)
}

// beyond leaves out the tails, which the gate counts from another line.
func beyond(m metric.Metric, found gate.MetricResult, before float64) bool {
	if m.IsShare {
		return m.Key == metric.Errors && found.Current-before >= 2*m.Floor
	}
	return found.CI[0]*found.Baseline > before+m.Floor
}
