package ledger

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// Gate returns one probe's warm runs as the gate takes them. Rows without an arm
// count as the head, so ArmHead serves for any round that is not paired. A
// confirmation that stopped early is left out, so that the first attempt stands.
func (r Round) Gate(probe string, arm Arm) gate.Round {
	round := gate.Round{ID: r.ID, Time: r.Time, Short: !r.Finished(probe), Fingerprints: r.Fingerprints(probe, arm)}
	round.Ending = gateEndings[r.Ending]
	var second gate.Round
	var prompts, requests []string
	var firstRows, secondRows []*Row
	stages, confirmationStages := map[string][]float64{}, map[string][]float64{}
	if first := r.FirstOf(probe); first != nil && first.Load != nil {
		r.describeLoad(first, arm, &round, &second)
	}
	for row := range r.RowsOf(probe) {
		if (row.Arm == ArmBase) != (arm == ArmBase) {
			continue
		}
		round.Model = cmp.Or(round.Model, row.Model)
		round.Request.MaxTokens = max(round.Request.MaxTokens, row.MaxTokens)
		prompts, requests = append(prompts, row.PromptSHA), append(requests, row.RequestSHA)
		if round.Versions == nil {
			round.Versions = row.Versions
		}
		switch {
		case row.Cold && row.OK && row.inFirstAttempt():
			round.Cold = cmp.Or(round.Cold, row.TTFT.Value)
		case row.Cold, !row.TakenUp():
		case row.Attempt >= ConfirmationAttempt:
			secondRows = append(secondRows, row)
			row.addStagesTo(confirmationStages)
		default:
			firstRows = append(firstRows, row)
			row.addStagesTo(stages)
		}
	}
	round.Samples, second.Samples = samplesOf(firstRows), samplesOf(secondRows)
	if len(second.Samples) > 0 && r.Confirmed(probe) {
		second.Stages, second.Tools = medians(confirmationStages), toolsOf(secondRows)
		round.Second = &second
	}
	round.Request.PromptSHA, round.Request.RequestSHA = commonHash(prompts), commonHash(requests)
	round.Stages, round.Tools = medians(stages), toolsOf(firstRows)
	return round
}

func (r *Row) addStagesTo(stages map[string][]float64) {
	if !r.OK {
		return
	}
	for name, duration := range r.Stages {
		stages[name] = append(stages[name], duration)
	}
}

func medians(stages map[string][]float64) map[string]float64 {
	if len(stages) == 0 {
		return nil
	}
	medians := make(map[string]float64, len(stages))
	for name, durations := range stages {
		medians[name] = stats.Round(stats.Median(durations), 6)
	}
	return medians
}

// commonHash returns the hash that the rows share. Rows that disagree get one that
// matches only the same mix, so that they do not pass for any one of their requests.
func commonHash(hashes []string) string {
	slices.Sort(hashes)
	hashes = slices.DeleteFunc(slices.Compact(hashes), func(hash string) bool { return hash == "" })
	if len(hashes) <= 1 {
		return strings.Join(hashes, "")
	}
	sum := sha256.Sum256([]byte(strings.Join(hashes, " ")))
	return fmt.Sprintf("mixed-%x", sum[:3])
}

// Sample returns the row as the gate takes it.
func (r *Row) Sample() gate.Sample {
	// The reader trims names, and a live row must meet a recorded one as the same model.
	sample := gate.Sample{
		Run: r.Run, Block: r.Block, Failure: r.Failure(), Line: cmp.Or(r.PromptNumber, r.PromptLine), FileLine: r.PromptLine,
		Model: strings.TrimSpace(r.ServedModel), Digest: strings.TrimSpace(r.ModelDigest), Signals: r.Signals,
	}
	switch sample.Failure {
	case metric.TimedOut:
		sample.TTFT = max(r.Total.Value, r.TTFT.Value)
	case metric.NoFailure:
		sample.TTFT, sample.Chunks, sample.Stages = r.TTFT.Value, r.chunkCount(), r.Stages
		sample.Gen, sample.Gap, sample.Stall = pointer(r.Gen), pointer(r.GapMean), pointer(r.GapMax)
		sample.FirstText, sample.Control, sample.Bursts = pointer(r.FirstText), pointer(r.Control), bursts(r.Chunks)
		sample.App = r.app()
		sample.TextBytes = pointer(Optional[float64]{Value: float64(r.TextBytes.Value), Known: r.TextBytes.Known})
		sample.Agent = r.agent()
		if !r.TokensEstimated {
			sample.InputTokens = r.InputTokens.Value
			sample.CachedTokens = pointer(Optional[float64]{Value: float64(r.CachedTokens.Value), Known: r.CachedTokens.Known})
			sample.OutputTokens = max(r.OutputTokens.Value-r.ReasoningTokens.Value, 0)
		}
	}
	return sample
}

// chunkCount is 0 when the row does not tell.
func (r *Row) chunkCount() int {
	const most = 1 << 30
	if len(r.Chunks) > 0 || !r.LastToken.Known || r.GapMean.Value <= 0 {
		return len(r.Chunks)
	}
	gaps := math.Round((r.LastToken.Value - r.TTFT.Value) / r.GapMean.Value)
	return int(min(max(gaps, 0), most)) + 1
}

// bursts counts the arrivals, in which chunks that came together are one.
func bursts(chunks []float64) int {
	arrivals := min(len(chunks), 1)
	for i := 1; i < len(chunks); i++ {
		if chunks[i]-chunks[i-1] >= metric.Together {
			arrivals++
		}
	}
	return arrivals
}

func pointer(figure Optional[float64]) *float64 {
	if !figure.Known {
		return nil
	}
	return &figure.Value
}
