package loadtest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Collector works out results from rows, of which it keeps only the numbers.
// A live test and a merge of shards both go through it, so they cannot disagree.
// The zero value is ready to use.
type Collector struct {
	tests []*test
	byKey map[testKey]*test
}

type testKey struct{ round, tag string }

// A test is the rows of one load round.
type test struct {
	testKey
	model            string
	servedModels     map[string]bool
	labels, versions map[string]string
	probes           []Prompt
	steps            map[int]*stepRows
}

type stepRows struct {
	// load is that of the step's first row.
	load     ledger.Load
	shards   ledger.ShardCount
	peakOpen map[int]int
	failures map[string]int
	samples  []sample
}

// A sample is what is kept of one request. Times are in milliseconds. A long test has
// many, so what works on them sizes its slices first: grown ones would set the peak memory.
type sample struct {
	due, lag float64
	// ttft is the time waited, on a timeout. gap is 0 for an answer of one chunk.
	ttft, gap, total          float64
	inputTokens, outputTokens int32
	probe                     int32
	failure                   metric.Failure
}

func (s sample) answered() bool { return s.failure == metric.NoFailure }

func (s sample) hasTTFT() bool { return s.answered() || s.failure == metric.TimedOut }

// failed is any end but an answer or our own interruption: a step has no way to be inconclusive.
func (s sample) failed() bool { return !s.answered() && s.failure != metric.NotTakenUp }

// Add takes one row, and ignores it unless it is a warm row of a load test whose load is known.
// A check's second attempt and its base are no part of the test.
func (c *Collector) Add(row *ledger.Row) {
	if row.Load == nil || row.Cold || row.Attempt >= ledger.ConfirmationAttempt || row.Arm == ledger.ArmBase || !row.Load.Stated() {
		return
	}
	key := testKey{row.Round, row.Tag}
	if c.byKey[key] == nil {
		if c.byKey == nil {
			c.byKey = map[testKey]*test{}
		}
		c.byKey[key] = &test{testKey: key, servedModels: map[string]bool{}, steps: map[int]*stepRows{}}
		c.tests = append(c.tests, c.byKey[key])
	}
	c.byKey[key].add(row)
}

// Results returns one result for each round and tag, oldest first.
func (c *Collector) Results() []Result {
	var results []Result
	for _, test := range c.tests {
		results = append(results, test.result())
	}
	// A round's ID starts with its time.
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Compare(a.Round, b.Round) })
	return results
}

func (t *test) add(row *ledger.Row) {
	if len(t.steps) == 0 {
		t.labels, t.versions = maps.Clone(row.Labels), row.Versions
	}
	// A label that differs between rows is a probe's, and no setting of the test.
	maps.DeleteFunc(t.labels, func(name, value string) bool { return row.Labels[name] != value })
	step := t.steps[row.Load.Step]
	if step == nil {
		step = &stepRows{load: *row.Load, peakOpen: map[int]int{}, failures: map[string]int{}}
		if step.load.TTFT > 0 {
			step.load.Percentile = step.load.HeldPercentile()
		}
		t.steps[row.Load.Step] = step
	}
	if !step.shards.Add(row) {
		return
	}
	t.model = cmp.Or(t.model, row.Model)
	if row.ServedModel != "" {
		t.servedModels[row.ServedModel] = true
	}
	sample := newSample(row, t.probeIndex(row))
	step.samples = append(step.samples, sample)
	step.peakOpen[row.Load.Shard] = max(step.peakOpen[row.Load.Shard], row.Load.Open)
	if sample.failed() {
		step.failures[cmp.Or(string(row.Error), "unknown")]++
	}
}

func (t *test) probeIndex(row *ledger.Row) int {
	index := slices.IndexFunc(t.probes, func(p Prompt) bool { return p.Probe == row.Probe })
	if index < 0 {
		index = len(t.probes)
		t.probes = append(t.probes, Prompt{Probe: row.Probe, MaxTokens: row.MaxTokens, Cache: row.Cache})
	}
	if row.OK && row.TokensEstimated {
		t.probes[index].TokensEstimated = true
	}
	return index
}

func newSample(row *ledger.Row, probe int) sample {
	s := sample{
		due: row.Load.Due, lag: row.Load.Lag,
		ttft: row.TTFT.Value, gap: row.GapMean.Value, total: row.Total.Value,
		inputTokens: int32(row.InputTokens.Value), outputTokens: int32(row.OutputTokens.Value),
		probe: int32(probe), failure: row.Failure(),
	}
	if s.failure == metric.TimedOut {
		s.ttft = row.Total.Value
	}
	return s
}
