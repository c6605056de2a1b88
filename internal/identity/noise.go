package identity

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// How far logprobs may move without a swap. docs/evidence.md has the figures behind each.
const (
	// noiseMargin is the least multiple of the noise that was seen.
	noiseMargin = 2.5
	// A few rounds understate the noise of a shared server, whose replicas come and go.
	// Any noise at all therefore counts unseenNoise times, up to so many nats.
	unseenNoise, mostUnseen = 10, 0.75
	// hostedFloor, in nats, holds even where the answers were all alike, since one replica may have given them.
	// It is for a 16-bit server, and for a remote one until trustedAfter fingerprints show its noise.
	hostedFloor, trustedAfter = 1.0, 5
	// exactFloor and listedFloor are shares of the span. Where the server lists the same
	// weights, a small shift is far likelier to come from another processor or kernel.
	exactFloor, listedFloor = 0.0015, 0.05
)

// logprobShift returns the distance to the nearest fingerprint of the reference, and the most that noise explains.
func logprobShift(reference []Fingerprint, now Fingerprint, listedSame bool) (shift, limit float64, compared bool) {
	var shifts, within, between []float64
	var earlier []Logprobs
	coarse := false
	for _, old := range reference {
		distance, shared := old.distance(now.Logprobs)
		if !shared {
			continue
		}
		for _, other := range earlier {
			if apart, shared := old.distance(other); shared {
				between = append(between, apart)
			}
		}
		shifts, within, earlier = append(shifts, distance), append(within, old.Spread), append(earlier, old.Logprobs)
		coarse = coarse || old.Coarse
	}
	if len(shifts) == 0 {
		return 0, 0, false
	}
	floor := exactFloor * earlier[0].span()
	if listedSame {
		floor = listedFloor * earlier[0].span()
	}
	if coarse || now.Coarse || now.Remote && !listedSame && len(shifts) < trustedAfter {
		floor = hostedFloor
	}
	noise := max(stats.Median(within), now.Spread, mean(between))
	return slices.Min(shifts), max(floor, noiseMargin*noise, min(mostUnseen, unseenNoise*noise)), true
}
