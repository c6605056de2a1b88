package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// mostRounds bounds a series. Older rounds say little about the endpoint of today.
const mostRounds = 100

// A series is the rounds of one probe at one tag, oldest first, all of one size.
type series struct {
	tag, probe string
	runs       int
	rounds     []gate.Round
}

func (s series) name() string { return safe.Code(s.probe) + " at " + safe.Code(s.tag) }

// leftOut counts what could not be replayed. A round counts once for each of its probes.
type leftOut struct {
	unfit, mixed, small, old, incomparable int
	// short names the series without a single check.
	short []string
	// swap tells of one change of model that no name shows.
	swap string
}

func collect(rounds []ledger.Round, settings Settings) ([]series, leftOut) {
	var left leftOut
	byName := map[[2]string][]gate.Round{}
	for _, round := range rounds {
		for _, probe := range settings.probesOf(round) {
			measured := round.Gate(probe, ledger.ArmHead)
			// A replay has no second attempt, and a refusal that the policy excuses is no run.
			measured.Second = nil
			terms := metric.Terms{RateLimitsFail: settings.Policy.RateLimitsFail}
			measured.Samples = slices.DeleteFunc(measured.Samples, func(s gate.Sample) bool {
				return s.Failure == metric.RateLimited && !s.Failure.Counts(terms)
			})
			slices.SortStableFunc(measured.Samples, func(a, b gate.Sample) int { return cmp.Compare(a.Run, b.Run) })
			switch name := [2]string{round.Tag, probe}; {
			case round.Incomplete != "" || round.Paired() || round.Rows[0].Load != nil:
				left.unfit++
			case repeatsARun(measured.Samples):
				left.mixed++
			default:
				byName[name] = append(byName[name], measured)
			}
		}
	}
	var all []series
	for name, rounds := range byName {
		all = append(all, newSeries(name[0], name[1], rounds, settings.Runs, &left))
	}
	slices.SortFunc(all, func(a, b series) int { return cmp.Or(cmp.Compare(a.tag, b.tag), cmp.Compare(a.probe, b.probe)) })
	return all, left
}

// checkNames refuses a tag or a probe that was asked for and that no round has.
func (s Settings) checkNames(rounds []ledger.Round) error {
	tags, probes := map[string]bool{}, map[string]bool{}
	for _, round := range rounds {
		tags[round.Tag] = true
		for _, probe := range round.Probes() {
			probes[probe] = probes[probe] || s.Tag == "" || round.Tag == s.Tag
		}
	}
	if len(rounds) > 0 && s.Tag != "" && !tags[s.Tag] {
		return fmt.Errorf("no round has the tag %s; the ledger has %s", safe.Code(s.Tag), safe.CodeList(slices.Sorted(maps.Keys(tags))))
	}
	maps.DeleteFunc(probes, func(_ string, atTag bool) bool { return !atTag })
	for _, probe := range s.Probes {
		if len(rounds) > 0 && !probes[probe] {
			return fmt.Errorf("no round has the probe %s; there are %s", safe.Code(probe), safe.CodeList(slices.Sorted(maps.Keys(probes))))
		}
	}
	return nil
}

func (s Settings) probesOf(round ledger.Round) []string {
	if s.Tag != "" && round.Tag != s.Tag {
		return nil
	}
	return slices.DeleteFunc(round.Probes(), func(probe string) bool { return len(s.Probes) > 0 && !turns.Among(s.Probes, probe) })
}

// repeatsARun reports whether sorted samples answer a run twice, as rows of several endpoints do.
func repeatsARun(samples []gate.Sample) bool {
	answered := slices.DeleteFunc(slices.Clone(samples), func(s gate.Sample) bool { return s.Failure != "" })
	return len(slices.CompactFunc(answered, func(a, b gate.Sample) bool { return a.Run == b.Run })) < len(answered)
}

// newSeries cuts the rounds to one size: the runs asked for, or fewer if the usual round has fewer.
func newSeries(tag, probe string, rounds []gate.Round, runs int, left *leftOut) series {
	sizes := make([]int, len(rounds))
	for i, round := range rounds {
		sizes[i] = len(round.Samples)
	}
	slices.Sort(sizes)
	s := series{tag: tag, probe: probe, runs: min(runs, max(gate.MinRuns, sizes[(len(sizes)-1)/2]))}
	for _, round := range rounds {
		round.Samples = round.Samples[:min(len(round.Samples), s.runs)]
		if len(round.Samples) < s.runs || len(ttfts(round)) < gate.MinRuns {
			left.small++
			continue
		}
		s.rounds = append(s.rounds, round)
	}
	old := max(0, len(s.rounds)-mostRounds)
	s.rounds, left.old = s.rounds[old:], left.old+old
	return s
}

func ttfts(rounds ...gate.Round) []float64 {
	var values []float64
	for _, round := range rounds {
		values = append(values, metric.Wait.Of(round.Samples)...)
	}
	return values
}

// suitesOf groups sorted series by tag, where a tag has several.
func suitesOf(all []series) [][]series {
	var suites [][]series
	for i, s := range all {
		if i == 0 || s.tag != all[i-1].tag {
			suites = append(suites, nil)
		}
		suites[len(suites)-1] = append(suites[len(suites)-1], s)
	}
	return slices.DeleteFunc(suites, func(suite []series) bool { return len(suite) < 2 })
}

func (l leftOut) notes() []string {
	notes := []string{}
	for _, kind := range []struct {
		count int
		what  string
	}{
		{l.unfit, "Rounds left out as paired, incomplete or load tests"},
		{l.mixed, "Rounds left out for answering one run twice, as rows of several endpoints do without a `probe` or a `tag` each"},
		{l.small, "Rounds left out for having too few runs"},
		{l.old, fmt.Sprintf("Rounds left out as older than a probe's latest %d", mostRounds)},
		{l.incomparable, "Checks left out because the request or the model had changed"},
	} {
		if kind.count > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d.", kind.what, kind.count))
		}
	}
	if l.swap != "" {
		notes = append(notes, l.swap)
	}
	if len(l.short) > 0 {
		const shown = 5
		names := strings.Join(l.short[:min(len(l.short), shown)], ", ")
		if len(l.short) > shown {
			names += fmt.Sprintf(" and %d more", len(l.short)-shown)
		}
		notes = append(notes, "Too few rounds to replay: "+names+".")
	}
	return notes
}

func nothingToReplay(all []series, left leftOut, settings Settings) error {
	left.short = nil
	notes := left.notes()
	if len(all) == 0 && len(notes) == 0 {
		return errors.New("the ledger holds no rounds; add some with `tokenlag probe --out LEDGER`")
	}
	most := 0
	for _, s := range all {
		most = max(most, len(s.rounds))
	}
	needed := settings.BaselineSizes[0] + 1
	problem := fmt.Sprintf("too few rounds to calibrate: it takes %d of one probe at one tag, and the ledger has %d", needed, most)
	if most >= needed {
		problem = fmt.Sprintf("too few rounds to calibrate: it takes %d in a row with the same request and model", needed)
	}
	problem += ". Add rounds at different times of day with `tokenlag probe --out LEDGER`; a dozen give useful figures."
	return errors.New(strings.Join(append([]string{problem}, notes...), "\n"))
}
