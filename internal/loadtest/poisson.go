package loadtest

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	poissonDraws = 64
	// Beyond this many arrivals every draw is much like the others.
	maxCountToChoose = 10_000
)

// utilisations are those of the imaginary queues that measure how clumped a draw is.
var utilisations = [...]float64{0.5, 0.7, 0.85, 0.95}

// poisson yields arrivals, each as the share of the step that has passed. Their
// number is fixed, which offers the rate exactly and lets the caps be checked
// before anything is sent.
func poisson(count int, seed, draw uint64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		random := rand.New(rand.NewPCG(seed, draw))
		share := 0.0
		for i := range count {
			// Given their number, Poisson arrivals are uniform; this is the earliest of those to come.
			share = 1 - (1-share)*math.Pow(random.Float64(), 1/float64(count-i))
			if !yield(i, share) {
				return
			}
		}
	}
}

// typicalPoisson picks, of many draws, the one whose clumps are nearest the median.
// In a step of a few hundred requests the worst clump sets the p95, so that with
// just any draw a capacity would say as much about the draw as about the server.
func typicalPoisson(count int, seed uint64) iter.Seq2[int, float64] {
	if count > maxCountToChoose {
		return poisson(count, seed, 0)
	}
	var clumps [len(utilisations)][]float64
	for draw := range uint64(poissonDraws) {
		for queue, size := range clumpSizes(count, poisson(count, seed, draw)) {
			clumps[queue] = append(clumps[queue], size)
		}
	}
	distances := make([]float64, poissonDraws)
	for _, sizes := range clumps {
		median := stats.Median(sizes)
		for draw, size := range sizes {
			distances[draw] += (size - median) * (size - median)
		}
	}
	return poisson(count, seed, uint64(slices.Index(distances, slices.Min(distances))))
}

// clumpSizes is the log of the mean squared wait that the arrivals would meet at
// one steady server, for each of the utilisations.
func clumpSizes(count int, arrivals iter.Seq2[int, float64]) (sizes [len(utilisations)]float64) {
	var freeAt [len(utilisations)]float64
	for _, share := range arrivals {
		now := share * float64(count)
		for queue, service := range utilisations {
			wait := max(0, freeAt[queue]-now)
			freeAt[queue] = now + wait + service
			sizes[queue] += wait * wait
		}
	}
	for queue, sum := range sizes {
		sizes[queue] = math.Log1p(sum)
	}
	return sizes
}
