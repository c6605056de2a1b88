package suite

import (
	"slices"
	"strings"
	"time"
)

// Load is the [load] section: the load to offer, what it is judged by and what it may spend.
type Load struct {
	// Rate is requests a second over all shards, and where a sweep starts.
	Rate float64 `toml:"rate"`
	// Concurrency keeps that many requests open, in place of a rate.
	Concurrency int           `toml:"concurrency"`
	Duration    time.Duration `toml:"duration"`
	Arrivals    string        `toml:"arrivals"`
	Burst       int           `toml:"burst"`
	Seed        int           `toml:"seed"`

	TTFTTarget time.Duration `toml:"ttft_target"`
	GapTarget  time.Duration `toml:"gap_target"`
	Percentile float64       `toml:"percentile"`
	Headroom   float64       `toml:"headroom"`

	// MaxRate, unless 0, is the highest rate that a sweep may try.
	MaxRate        float64 `toml:"max_rate"`
	MaxRequests    int     `toml:"max_requests"`
	MaxTotalTokens int     `toml:"max_total_tokens"`
}

// The patterns of open-loop arrivals.
const (
	ArrivalsPoisson  = "poisson"
	ArrivalsConstant = "constant"
	ArrivalsBurst    = "burst"
)

// Beyond these bounds a value is a slip, and counts and durations would overflow.
const (
	maxLoadRate        = 1_000_000
	maxLoadConcurrency = 100_000
	maxLoadRequests    = 100_000_000
)

// DefaultLoad returns the settings of a suite without the section.
func DefaultLoad() Load {
	var load Load
	load.setDefaults()
	return load
}

// LoadSettings returns [load] or its defaults. Without a TTFT target of its own it takes the budget's.
func (s Suite) LoadSettings() Load {
	load := DefaultLoad()
	if s.Load != nil {
		load = *s.Load
	}
	if load.TTFTTarget == 0 && s.Budget != nil {
		load.TTFTTarget = s.Budget.Target
		if load.Percentile == DefaultLoad().Percentile {
			load.Percentile = s.Budget.Percentile
		}
	}
	return load
}

func (l *Load) setDefaults() {
	*l = Load{
		Duration: 30 * time.Second, Arrivals: ArrivalsPoisson, Burst: 10, Seed: 1,
		Percentile: 95, Headroom: 0.2,
		MaxRequests: 5000, MaxTotalTokens: 5_000_000,
	}
}

func (l *Load) validate() error {
	if key, problem := l.Problem(); problem != "" {
		return badKey(key, "%s", problem)
	}
	return nil
}

// Problem names the first key whose value cannot be used, and says why. Each key
// is also a flag, so the command line checks its values here too.
func (l *Load) Problem() (key, problem string) {
	patterns := []string{ArrivalsPoisson, ArrivalsConstant, ArrivalsBurst}
	for _, rule := range []struct {
		key     string
		holds   bool
		problem string
	}{
		{"rate", l.Rate >= 0 && l.Rate <= maxLoadRate, "must be requests a second, above 0 and at most 1,000,000"},
		{"concurrency", l.Concurrency >= 0 && l.Concurrency <= maxLoadConcurrency, "must be from 1 to 100,000"},
		{"concurrency", l.Concurrency == 0 || l.Rate == 0, "cannot be combined with a rate: give one of the two"},
		{"duration", l.Duration >= time.Millisecond, "must be a length of time, such as 30s"},
		{"arrivals", slices.Contains(patterns, l.Arrivals), "must be one of " + strings.Join(patterns, ", ")},
		{"burst", l.Burst >= 1, "must be at least 1"},
		{"ttft_target", l.TTFTTarget >= 0, "cannot be negative"},
		{"gap_target", l.GapTarget >= 0, "cannot be negative"},
		{"percentile", l.Percentile >= 50 && l.Percentile < 100, "must be at least 50 and below 100; for p95 write 95"},
		{"headroom", l.Headroom >= 0 && l.Headroom < 1, "must be a share from 0 to below 1; for 20% write 0.2"},
		{"max_rate", l.MaxRate >= 0 && l.MaxRate <= maxLoadRate, "must be requests a second, above 0 and at most 1,000,000"},
		{"max_rate", l.MaxRate == 0 || l.MaxRate >= l.Rate, "cannot be below the rate"},
		{"max_requests", l.MaxRequests >= 1 && l.MaxRequests <= maxLoadRequests, "must be from 1 to 100,000,000"},
		{"max_total_tokens", l.MaxTotalTokens >= 1, "must be at least 1"},
	} {
		if !rule.holds {
			return rule.key, rule.problem
		}
	}
	return "", ""
}
