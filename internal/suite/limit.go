package suite

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Limit is one [[limit]]: an objective that holds whatever the baseline is.
type Limit struct {
	Metric string `toml:"metric"`
	// Max is a duration or a share, as the file has it. Bound reads it.
	Max any `toml:"max"`
	// Min is the least goodput, in requests a second.
	Min float64 `toml:"min"`
	// Percentile is how many requests in 100 must stay within Max. It is 0 for errors.
	Percentile float64 `toml:"percentile"`
	// Probes are those that the limit holds for. Empty means all.
	Probes []string `toml:"probes"`
}

const (
	maxLimits         = 100
	defaultPercentile = 95
	percentileUnset   = math.MinInt32
)

// Covers reports whether the limit holds for a probe.
func (l Limit) Covers(probe string) bool {
	return len(l.Probes) == 0 || slices.Contains(l.Probes, probe)
}

// OnGoodput reports whether the limit is on a load test as a whole, and not on each request.
func (l Limit) OnGoodput() bool { return l.Metric == string(metric.Goodput) }

// Implies reports whether a round that meets the limit also meets the other.
func (l Limit) Implies(other Limit) bool {
	if l.OnGoodput() {
		return other.OnGoodput() && l.Min >= other.Min && slices.Equal(l.Probes, other.Probes)
	}
	uncovered := func(name string) bool { return !l.Covers(name) }
	wider := len(l.Probes) == 0 || len(other.Probes) > 0 && !slices.ContainsFunc(other.Probes, uncovered)
	return l.Metric == other.Metric && l.Bound() <= other.Bound() && l.Percentile >= other.Percentile && wider
}

// Bound returns Max in the metric's own unit: milliseconds, or a share from 0 to 1.
func (l Limit) Bound() float64 {
	bound, _ := l.readMax()
	return bound
}

func (l Limit) readMax() (float64, error) {
	if metric.Of(metric.Key(l.Metric)).IsShare {
		share, isNumber := toNumber(l.Max)
		if text, isText := l.Max.(string); isText && strings.HasSuffix(text, "%") {
			share, isNumber = toNumber(strings.TrimSuffix(text, "%"))
			share /= 100
		}
		if !isNumber || share < 0 || share >= 1 {
			return 0, badKey("max", "must be a share from 0 to below 1 for %s; for 2%% write max = 0.02", l.Metric)
		}
		return share, nil
	}
	duration, err := toDuration("max", l.Max)
	if err != nil {
		return 0, badKey("max", "%v", err)
	}
	if duration <= 0 {
		return 0, badKey("max", `must be above 0, such as "4s"`)
	}
	return float64(duration) / float64(time.Millisecond), nil
}

func (l *Limit) setDefaults() { l.Percentile = percentileUnset }

func (l *Limit) validate() error {
	if l.Metric == "" {
		return badKey("metric", "every limit needs one of %s", strings.Join(limitedMetrics(), ", "))
	}
	if err := checkChoice("metric", l.Metric, limitedMetrics()...); err != nil {
		return err
	}
	if l.OnGoodput() {
		return l.checkGoodput()
	}
	if l.Min != 0 {
		return badKey("min", "applies only to goodput: give %s a max", l.Metric)
	}
	_, err := l.readMax()
	return cmp.Or(err, l.checkPercentile())
}

func (l *Limit) checkGoodput() error {
	switch {
	case l.Max != nil:
		return badKey("max", "does not apply to goodput, where more is better: write min, in requests a second")
	case !(l.Min > 0 && l.Min <= maxLoadRate):
		return badKey("min", "must be requests a second, above 0 and at most 1,000,000, such as min = 40")
	case l.Percentile != percentileUnset:
		return badKey("percentile", "does not apply to goodput: remove it, and set what a good request is in [load]")
	}
	l.Percentile = 0
	return nil
}

func (l *Limit) checkPercentile() error {
	switch ofRequests := l.Metric != string(metric.Errors); {
	case l.Percentile == percentileUnset && ofRequests:
		l.Percentile = defaultPercentile
	case l.Percentile == percentileUnset:
		l.Percentile = 0
	case !ofRequests:
		return badKey("percentile", "does not apply to %s, whose max is a share of the requests: remove it", l.Metric)
	case l.Percentile <= 1 || l.Percentile > 100:
		return badKey("percentile", "must be above 1 and at most 100, not %v; for p95 write 95", l.Percentile)
	}
	return nil
}

// limitedMetrics leaves out those that exist only beside a baseline.
func limitedMetrics() []string {
	var keys []string
	for _, entry := range metric.Table {
		if entry.Figure != nil && entry.Key != metric.NetTTFT || entry.Key == metric.Errors {
			keys = append(keys, string(entry.Key))
		}
	}
	return append(keys, string(metric.Goodput))
}

// checkLimits leaves the names alone in a suite without probes, which judges other people's ledgers.
func (s *Suite) checkLimits() error {
	if len(s.Limits) > maxLimits {
		return badItem("limit", maxLimits, "the suite has %d limits, and the most is %d: let one limit name several probes",
			len(s.Limits), maxLimits)
	}
	names := make([]string, len(s.Probes))
	for i, probe := range s.Probes {
		names[i] = probe.Name
	}
	for i, limit := range s.Limits {
		for _, name := range limit.Probes {
			if len(names) > 0 && !slices.Contains(names, name) {
				return badItem("limit", i, "no probe is named %s: choose among %s", safe.Code(name), safe.CodeList(names))
			}
		}
	}
	return nil
}
