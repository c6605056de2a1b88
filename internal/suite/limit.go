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
	// Max, or Min where more is better, is the bound as the file has it. Bound reads it.
	Max any `toml:"max"`
	Min any `toml:"min"`
	// Percentile is how many requests in 100 must stay within the bound. It is 0 for errors and for a whole load.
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

func (l Limit) entry() metric.Metric { return metric.Of(metric.Key(l.Metric)) }

// OfLoad reports whether the limit is on a load test as a whole, and not on each request.
func (l Limit) OfLoad() bool { return l.entry().OfLoad }

// Implies reports whether a round that meets the limit also meets the other.
func (l Limit) Implies(other Limit) bool {
	if l.Metric != other.Metric {
		return false
	}
	asStrict := l.Bound() <= other.Bound()
	if l.entry().MoreIsBetter {
		asStrict = l.Bound() >= other.Bound()
	}
	if l.OfLoad() {
		return asStrict && slices.Equal(l.Probes, other.Probes)
	}
	uncovered := func(name string) bool { return !l.Covers(name) }
	wider := len(l.Probes) == 0 || len(other.Probes) > 0 && !slices.ContainsFunc(other.Probes, uncovered)
	return asStrict && l.Percentile >= other.Percentile && wider
}

// Bound returns Max or Min in the metric's own unit.
func (l Limit) Bound() float64 {
	bound, _ := l.readBound()
	return bound
}

func (l Limit) readBound() (float64, error) {
	entry := l.entry()
	key, value := "max", l.Max
	if entry.MoreIsBetter {
		key, value = "min", l.Min
	}
	number, isNumber := toNumber(value)
	switch {
	case entry.IsShare:
		return l.readShare(key, value)
	case entry.OfLoad && !(isNumber && number > 0 && number <= maxLoadRate):
		return 0, badKey(key, "must be requests a second, above 0 and at most 1,000,000, such as min = 40")
	case entry.IsCount && !(isNumber && number >= 0):
		return 0, badKey(key, "must be a plain number for %s, such as max = 20", l.Metric)
	case entry.OfLoad, entry.IsCount:
		return number, nil
	}
	duration, err := toDuration(key, value)
	if err != nil {
		return 0, badKey(key, "%v", err)
	}
	if duration <= 0 {
		return 0, badKey(key, `must be above 0, such as "4s"`)
	}
	return float64(duration) / float64(time.Millisecond), nil
}

func (l Limit) readShare(key string, value any) (float64, error) {
	share, isNumber := toNumber(value)
	if text, isText := value.(string); isText && strings.HasSuffix(text, "%") {
		share, isNumber = toNumber(strings.TrimSuffix(text, "%"))
		share /= 100
	}
	// A max of 1 and a min of 0 could never be missed.
	switch least := l.entry().MoreIsBetter; {
	case least && !(isNumber && share > 0 && share <= 1):
		return 0, badKey(key, "must be a share above 0 and at most 1 for %s; for 80%% write min = 0.8", l.Metric)
	case !least && !(isNumber && share >= 0 && share < 1):
		return 0, badKey(key, "must be a share from 0 to below 1 for %s; for 2%% write max = 0.02", l.Metric)
	}
	return share, nil
}

func (l *Limit) setDefaults() { l.Percentile = percentileUnset }

func (l *Limit) validate() error {
	if l.Metric == "" {
		return badKey("metric", "every limit needs one of %s", strings.Join(limitedMetrics(), ", "))
	}
	if _, isStage := metric.Key(l.Metric).Stage(); !isStage {
		if err := checkChoice("metric", l.Metric, limitedMetrics()...); err != nil {
			return err
		}
	}
	switch least := l.entry().MoreIsBetter; {
	case least && l.Max != nil:
		return badKey("max", "does not apply to %s, where more is better: write min", l.Metric)
	case l.Metric == string(metric.Capacity) && len(l.Probes) > 0:
		return badKey("probes", "does not apply to capacity, which is that of the whole mix: remove it")
	case !least && l.Min != nil:
		return badKey("min", "does not apply to %s, where less is better: write max", l.Metric)
	}
	_, err := l.readBound()
	return cmp.Or(err, l.checkPercentile())
}

func (l *Limit) checkPercentile() error {
	switch ofRequests := l.entry().Figure != nil; {
	case l.Percentile == percentileUnset && ofRequests:
		l.Percentile = defaultPercentile
	case l.Percentile == percentileUnset:
		l.Percentile = 0
	case l.OfLoad():
		return badKey("percentile", "does not apply to %s: remove it, and set what a good request is in [load]", l.Metric)
	case !ofRequests:
		return badKey("percentile", "does not apply to %s, whose max is a share of the requests: remove it", l.Metric)
	case l.Percentile <= 1 || l.Percentile > 100:
		return badKey("percentile", "must be above 1 and at most 100, not %v; for p95 write 95", l.Percentile)
	}
	return nil
}

func limitedMetrics() []string {
	var keys []string
	for _, entry := range metric.Limited() {
		keys = append(keys, string(entry.Key))
	}
	return append(keys, metric.StagePrefix+"NAME")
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
