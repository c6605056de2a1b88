package loadtest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

const maxShards = 10_000

// A Shard is one process's part of a test. The zero value is the whole test.
type Shard struct {
	// Number counts from 1 to Of.
	Number, Of int
}

// ParseShard reads "i/n". Shard 0 is shard n, so that both 1 to n and the
// indexes that Kubernetes and GitHub count from 0 cover every part.
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	number, numberErr := strconv.Atoi(first)
	of, ofErr := strconv.Atoi(second)
	if numberErr != nil || ofErr != nil || of < 1 || of > maxShards || number < 0 || number > of {
		return Shard{}, fmt.Errorf("--shard is %q, but must be i/n, such as 2/4, with i from 1 to n (or from 0 to n-1)", text)
	}
	if number == 0 {
		number = of
	}
	return Shard{Number: number, Of: of}, nil
}

func (s Shard) count() int { return max(s.Of, 1) }

// first is the index of the shard's first item; it then takes every count-th.
func (s Shard) first() int { return max(s.Number, 1) - 1 }

func (s Shard) owns(index int) bool { return index%s.count() == s.first() }

// part is how many of total items the shard owns.
func (s Shard) part(total int) int { return (total - s.first() + s.count() - 1) / s.count() }

// roundID is the same in all shards of a test, with no word between them, and
// differs where their settings do: such rows must not merge.
func (p *Plan) roundID() string {
	if p.Shard.count() == 1 {
		return cmp.Or(p.RoundID, ledger.NewRoundID(time.Now()))
	}
	settings := fmt.Appendln(nil, p.Tag, p.Shard.Of, p.Rate, p.Concurrency, p.Duration, p.Arrivals, p.Burst, p.Seed, p.StartAt.UnixNano())
	for _, probe := range p.Probes {
		settings = fmt.Appendln(settings, probe.Name, weight(probe))
	}
	sum := sha256.Sum256(settings)
	return fmt.Sprintf("%s-%x", p.StartAt.UTC().Format("20060102T150405Z"), sum[:4])
}

// checkNotLate refuses a start that would overlap the other shards too little
// for their sum to be the offered load.
func (p *Plan) checkNotLate() error {
	if p.StartAt.IsZero() {
		return nil
	}
	if late := time.Since(p.StartAt); late > max(time.Second, p.Duration/20) {
		return fmt.Errorf("the start time %s passed %s ago: give every shard a later --start-at",
			p.StartAt.UTC().Format(time.RFC3339), late.Round(100*time.Millisecond))
	}
	return nil
}

// ParseStart reads a time as RFC 3339 or as Unix seconds.
func ParseStart(text string) (time.Time, error) {
	if seconds, err := strconv.ParseUint(text, 10, 33); err == nil {
		return time.Unix(int64(seconds), 0), nil
	}
	start, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--start-at is %q, but must be a time such as 2026-12-25T05:00:00Z, or Unix seconds", text)
	}
	return start, nil
}
