package baseline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/gate"
)

// version is the format that this release writes.
const version = 1

// A roundLine is a round as the file has it.
type roundLine struct {
	ID         string             `json:"round"`
	Time       time.Time          `json:"time,omitzero"`
	Model      string             `json:"model,omitempty"`
	PromptSHA  string             `json:"prompt_sha,omitempty"`
	RequestSHA string             `json:"request_sha,omitempty"`
	MaxTokens  int                `json:"max_tokens,omitempty"`
	Versions   map[string]string  `json:"versions,omitempty"`
	Stages     map[string]float64 `json:"stages_ms,omitempty"`
	columns
	Confirmation columns `json:"confirmation,omitzero"`
}

// columns holds samples as one list a figure. A list that says nothing is left out.
type columns struct {
	// Served lists who answered, and ServedBy is each sample's index in it.
	Served       []served       `json:"served,omitempty"`
	TTFT         []float64      `json:"ttft_ms,omitempty"`
	Gen          []*float64     `json:"gen_ms,omitempty"`
	Gap          []*float64     `json:"gap_ms,omitempty"`
	Stall        []*float64     `json:"stall_ms,omitempty"`
	Chunks       []int          `json:"chunks,omitempty"`
	InputTokens  []int          `json:"input_tokens,omitempty"`
	OutputTokens []int          `json:"output_tokens,omitempty"`
	Failure      []gate.Failure `json:"failure,omitempty"`
	ServedBy     []int          `json:"served_by,omitempty"`
	// Run is left out when the runs are 1, 2, 3 and so on.
	Run []int `json:"run,omitempty"`
}

type served struct {
	Model   string            `json:"model,omitempty"`
	Digest  string            `json:"digest,omitempty"`
	Signals map[string]string `json:"signals,omitempty"`
}

// Bytes returns the file's text. Equal baselines give equal bytes.
func (f *File) Bytes() ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "{\n  \"v\": %d,\n", version)
	writeMembers(&out, "  ", f.unknown)
	out.WriteString(`  "probes": [`)
	separator := "\n"
	for _, tag := range f.Tags() {
		for _, probe := range f.Probes(tag) {
			fmt.Fprintf(&out, "%s    {\n      \"tag\": %s,\n      \"probe\": %s,\n", separator, quote(tag), quote(probe))
			if err := f.tags[tag][probe].write(&out); err != nil {
				return nil, err
			}
			separator = ",\n"
		}
	}
	out.WriteString("\n  ]\n}\n")
	return out.Bytes(), nil
}

func (s *series) write(out *bytes.Buffer) error {
	writeMembers(out, "      ", s.unknown)
	out.WriteString(`      "rounds": [`)
	separator := "\n"
	for _, round := range s.rounds {
		line := []byte(round.verbatim)
		if len(line) == 0 {
			var err error
			if line, err = json.Marshal(lineOf(round.Round)); err != nil {
				return err
			}
		}
		fmt.Fprintf(out, "%s        %s", separator, line)
		separator = ",\n"
	}
	out.WriteString("\n      ]\n    }")
	return nil
}

func writeMembers(out *bytes.Buffer, indent string, members []member) {
	for _, m := range members {
		fmt.Fprintf(out, "%s%s: %s,\n", indent, quote(m.key), m.value)
	}
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}

func lineOf(round gate.Round) roundLine {
	return roundLine{
		ID: round.ID, Time: round.Time.UTC(), Model: round.Model,
		PromptSHA: round.Request.PromptSHA, RequestSHA: round.Request.RequestSHA, MaxTokens: round.Request.MaxTokens,
		Versions: round.Versions, Stages: round.Stages,
		columns: columnsOf(round.Samples), Confirmation: columnsOf(round.Confirmation),
	}
}

func columnsOf(samples []gate.Sample) columns {
	c := columns{
		Gen:          column(samples, func(s gate.Sample) *float64 { return s.Gen }),
		Gap:          column(samples, func(s gate.Sample) *float64 { return s.Gap }),
		Stall:        column(samples, func(s gate.Sample) *float64 { return s.Stall }),
		Chunks:       column(samples, func(s gate.Sample) int { return s.Chunks }),
		InputTokens:  column(samples, func(s gate.Sample) int { return s.InputTokens }),
		OutputTokens: column(samples, func(s gate.Sample) int { return s.OutputTokens }),
		Failure:      column(samples, func(s gate.Sample) gate.Failure { return s.Failure }),
	}
	c.ServedBy = column(samples, c.indexOfServed)
	counting := true
	for i, sample := range samples {
		c.TTFT, c.Run = append(c.TTFT, sample.TTFT), append(c.Run, sample.Run)
		counting = counting && sample.Run == i+1
	}
	if counting {
		c.Run = nil
	}
	return c
}

// indexOfServed adds to Served if need be.
func (c *columns) indexOfServed(sample gate.Sample) int {
	index := slices.IndexFunc(c.Served, func(s served) bool {
		return s.Model == sample.Model && s.Digest == sample.Digest && maps.Equal(s.Signals, sample.Signals)
	})
	if index < 0 {
		index = len(c.Served)
		c.Served = append(c.Served, served{sample.Model, sample.Digest, sample.Signals})
	}
	return index
}

// column returns one figure of every sample, or nil if all are zero.
func column[T comparable](samples []gate.Sample, figure func(gate.Sample) T) []T {
	var zero T
	values := make([]T, len(samples))
	for i, sample := range samples {
		values[i] = figure(sample)
	}
	if !slices.ContainsFunc(values, func(value T) bool { return value != zero }) {
		return nil
	}
	return values
}
