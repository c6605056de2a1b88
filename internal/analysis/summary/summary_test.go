package summary

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/stats"
)

func answered(ttft float64, changes ...func(*ledger.Row)) ledger.Row {
	row := ledger.Row{Tag: "local", Probe: "p", OK: true, TTFT: ledger.Some(ttft)}
	for _, change := range changes {
		change(&row)
	}
	row.Derive()
	return row
}

func summarise(options Options, rows ...ledger.Row) (Summary, error) {
	return Collect(rows, options)
}

func TestPercentilesAreThoseOfAllTheValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var gaps, ttfts []float64
		var rows []ledger.Row
		for _, steps := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 5000), 2, 9), 1, 60).Draw(t, "microseconds") {
			chunks := []float64{float64(steps[0]) / 1000}
			for _, step := range steps[1:] {
				gaps, chunks = append(gaps, float64(step)/1000), append(chunks, chunks[len(chunks)-1]+float64(step)/1000)
			}
			ttfts, rows = append(ttfts, chunks[0]), append(rows, answered(chunks[0], func(r *ledger.Row) { r.Chunks = chunks }))
		}
		group := Of(rows)[0]
		for spread, values := range map[*Spread][]float64{group.TTFT: ttfts, group.SingleGaps: gaps} {
			for _, percentile := range Percentiles {
				got, want := spread.Percentile(percentile), stats.Quantile(stats.Sorted(values), float64(percentile)/100)
				if math.Abs(got-want) > 1e-6 {
					t.Fatalf("p%d of %v = %v, want %v", percentile, values, got, want)
				}
			}
		}
	})
}

func TestCountedGapsGiveTheSamePercentilesAsListedOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var kept gaps
	var all []float64
	for range 2 * listedGaps {
		// One in fourteen is too long to be counted.
		length := math.Round(math.Exp(15*random.Float64())) / 1000
		kept.add([]float64{50, 50 + length})
		all = append(all, length)
	}
	if diff := cmp.Diff(column(all).spread(), kept.spread()); diff != "" {
		t.Error(diff)
	}
	if len(kept.listed) > len(all)/10 {
		t.Errorf("%d of %d gaps are still listed", len(kept.listed), len(all))
	}
}

func TestColdRunsAndFailuresStayOutOfTheWarmFigures(t *testing.T) {
	failed := func(status int, kind ledger.ErrorKind, cold bool) ledger.Row {
		return ledger.Row{Tag: "local", Probe: "p", Status: status, Error: kind, Cold: cold, Total: ledger.Some(9000.0)}
	}
	encoded, err := json.Marshal(Of([]ledger.Row{
		answered(900, func(r *ledger.Row) { r.Cold = true }), failed(0, ledger.ErrorConnect, true),
		answered(100), answered(200),
		failed(429, "", false), failed(503, ledger.ErrorHTTP, false), failed(200, ledger.ErrorTimeout, false), failed(0, "", false),
	}))
	if err != nil {
		t.Fatal(err)
	}
	want := `[{"tag":"local","probe":"p","n":2,"failed":4,"failures":{"http_503":1,"rate_limited":1,"timeout":1,"unknown":1},` +
		`"ttft_ms":{"n":2,"min":100,"p50":150,"p90":190,"p95":195,"p99":199,"max":200,"supported_up_to":50},` +
		`"cold":{"failed":1,"failures":{"connect":1},"n":1,"ttft_ms":900},"high_path_tax":false}]`
	if diff := cmp.Diff(want, string(encoded)); diff != "" {
		t.Error(diff)
	}
}

func TestAPercentileNeedsOneValueBeyondIt(t *testing.T) {
	for n, want := range map[int]int{1: 0, 2: 50, 9: 50, 10: 90, 19: 90, 20: 95, 99: 95, 100: 99} {
		if got := make(column, n).spread().SupportedUpTo; got != want {
			t.Errorf("%d values support p%d, want p%d", n, got, want)
		}
	}
}

func TestTokensPerSecondNeedCountedTokensThatStreamed(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*ledger.Row)
		want   float64
	}{
		"counted":          {func(*ledger.Row) {}, 100},
		"hidden reasoning": {func(r *ledger.Row) { r.ReasoningTokens = ledger.Some(40) }, 20},
		"estimated":        {func(r *ledger.Row) { r.TokensEstimated = true }, math.NaN()},
		"one chunk":        {func(r *ledger.Row) { r.Chunks = []float64{100} }, math.NaN()},
		"no time":          {func(r *ledger.Row) { r.Total = r.TTFT }, math.NaN()},
	} {
		row := answered(100, func(r *ledger.Row) { r.Total, r.OutputTokens = ledger.Some(600.0), ledger.Some(50) }, test.change)
		if got := Of([]ledger.Row{row})[0].TokensPerSecond.Median(); fmt.Sprint(got) != fmt.Sprint(test.want) {
			t.Errorf("%s: %v tokens a second, want %v", name, got, test.want)
		}
	}
}

func TestArmsAndLoadsAreNeverPooled(t *testing.T) {
	var got []string
	for _, group := range Of([]ledger.Row{
		answered(1), answered(1),
		answered(2, func(r *ledger.Row) { r.Arm = ledger.ArmBase }),
		answered(3, func(r *ledger.Row) { r.Arm = ledger.ArmHead }),
		answered(4, func(r *ledger.Row) { r.Load = &ledger.Load{Rate: 5, Shard: 1} }),
		answered(4, func(r *ledger.Row) { r.Load = &ledger.Load{Rate: 5, Shard: 2} }),
		answered(5, func(r *ledger.Row) { r.Load = &ledger.Load{Rate: 10} }),
		answered(6, func(r *ledger.Row) { r.Tag = "ci" }),
	}) {
		got = append(got, fmt.Sprintf("%s/%s/%s:%d", group.Tag, group.Probe, group.Arm, group.N))
	}
	want := []string{"local/p/:2", "local/p/base:1", "local/p/head:1", "local/p@5rps/:2", "local/p@10rps/:1", "ci/p/:1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSlices(t *testing.T) {
	prompt := func(tokens, cached int, model, region string) ledger.Row {
		return answered(1, func(r *ledger.Row) {
			r.InputTokens, r.CachedTokens = ledger.Some(tokens), ledger.Some(cached)
			r.ServedModel, r.Labels = model, map[string]string{"region": region}
		})
	}
	rows := []ledger.Row{
		answered(1, func(r *ledger.Row) { r.Model = "asked" }),
		prompt(10_000, 0, "a", "eu"), prompt(4000, 5, "a", "us"), prompt(2001, 2000, "b", "eu"), prompt(2000, 1000, "b", "eu"),
	}
	for _, test := range []struct {
		options Options
		want    string
	}{
		{Options{By: []string{"band"}}, "0-2000:1 2001-4000:2 4001+:1 unknown:1"},
		{Options{By: []string{"band"}, Bands: Bands{2000, 9999}}, "0-2000:1 2001-9999:2 10000+:1 unknown:1"},
		{Options{By: []string{"cache"}}, "hit:2 miss:1 partial:1 unknown:1"},
		{Options{By: []string{"model", "tag", "region", "model"}}, "a eu:1 a us:1 asked unknown:1 b eu:2"},
		{Options{By: []string{"regoin"}},
			"no row has a label `regoin`: slice by model, round, cache, band, request, or one of their labels: `region`"},
		{Options{Bands: Bands{4000, 2000}}, "bands must be rising token counts above 0, such as 2000,4000"},
	} {
		var words []string
		summary, err := summarise(test.options, rows...)
		if err != nil {
			words = []string{err.Error()}
		}
		for _, group := range summary.Groups {
			for _, name := range summary.By {
				words = append(words, group.By[name])
			}
			words[len(words)-1] += fmt.Sprint(":", group.N)
		}
		if got := strings.Join(words, " "); got != test.want {
			t.Errorf("%+v gives %s, want %s", test.options, got, test.want)
		}
	}
}

func TestTheMedianCallIsFoundAmongFewKeptRows(t *testing.T) {
	if got := Of([]ledger.Row{answered(100.2), answered(100), answered(100.1)})[0].MedianCall.TTFT.Value; got != 100.1 {
		t.Errorf("the median call of three took %v ms, want 100.1", got)
	}

	// The endpoint slows down for good, long after the rows that are all kept.
	random := rand.New(rand.NewPCG(1, 2))
	collector, _ := NewCollector(Options{MedianCalls: 1})
	for i := range 20_000 {
		collector.Add(new(answered(float64(100+i/2) * (1 + random.Float64()))))
	}
	summary, _ := collector.Summary()
	group := summary.Groups[0]
	if ratio := group.MedianCall.TTFT.Value / group.TTFT.P50; math.Abs(ratio-1) > 0.01 {
		t.Errorf("the median call is at %v times the median", ratio)
	}
	if kept := len(collector.order[0].calls.rows); kept > 2*exactCalls {
		t.Errorf("%d rows were kept", kept)
	}
}
