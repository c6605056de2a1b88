package baseline

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// version is the format that this release writes.
const version = 1

// keysOf lists what a round's line holds before its samples, for the writer and the
// reader alike. A value may be a struct, whose keys are then its json tags.
func keysOf(round *gate.Round) []loosejson.Field {
	return []loosejson.Field{
		{Key: "round", Into: &round.ID},
		{Key: "time", Into: &round.Time},
		{Key: "model", Into: &round.Model},
		{Key: "prompt_sha", Into: &round.Request.PromptSHA},
		{Key: "request_sha", Into: &round.Request.RequestSHA},
		{Key: "max_tokens", Into: &round.Request.MaxTokens},
		{Key: "load", Into: &round.Load},
		{Key: "versions", Into: &round.Versions},
		{Key: "stages_ms", Into: &round.Stages},
		{Key: "tools", Into: &round.Tools},
		{Key: "cold_ms", Into: &round.Cold},
		{Key: "fingerprints", Into: &round.Fingerprints},
	}
}

// The keys that the writer and the reader treat apart from the rest.
const (
	keyConfirmation = "confirmation"
	keyServed       = "served"
	keyServedBy     = "served_by"
	keyTTFT         = "ttft_ms"
	keyRun          = "run"
)

// A served is one entry in a round's list of who answered.
type served struct {
	Model   string            `json:"model,omitempty"`
	Digest  string            `json:"digest,omitempty"`
	Signals map[string]string `json:"signals,omitempty"`
}

type storedSample struct {
	gate.Sample
	// servedBy is its index in the list of who answered.
	servedBy int
}

// A column is a list with one value for each sample. of points to that value.
type column struct {
	key string
	of  func(*storedSample) any
}

// columns are in the order of the file.
var columns = slices.Concat(
	[]column{{keyTTFT, func(s *storedSample) any { return &s.TTFT }}},
	figureColumns(),
	[]column{
		{"failure", func(s *storedSample) any { return &s.Failure }},
		{keyServedBy, func(s *storedSample) any { return &s.servedBy }},
		{keyRun, func(s *storedSample) any { return &s.Run }},
	},
)

func figureColumns() (figures []column) {
	for _, figure := range metric.Columns {
		figures = append(figures, column{figure.Key, func(s *storedSample) any {
			if figure.Count != nil {
				return figure.Count(&s.Sample)
			}
			if figure.Durations != nil {
				return figure.Durations(&s.Sample)
			}
			return figure.Duration(&s.Sample)
		}})
	}
	return figures
}
