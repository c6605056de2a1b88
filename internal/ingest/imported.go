package ingest

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/tokenlag/tokenlag/internal/ingest/foreign"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// scanForeign reads the file of another benchmark. Each of its runs is a round of a load test.
func (s *scanner) scanForeign(text *bufio.Reader, tool *foreign.Tool) error {
	runs, line, err := tool.Read(text)
	s.Line = line
	if errors.Is(err, foreign.ErrOtherKind) {
		return s.refuseKind()
	}
	if err != nil {
		return s.Refuse(err)
	}
	for _, run := range runs {
		id := foreignRoundID(tool, run)
		// Its rows may have no times, by which the rows of a copy would be known.
		s.rounds.issued[id]++
		if s.rounds.issued[id] > 1 {
			continue
		}
		for _, warning := range run.Warnings {
			if s.warn != nil {
				s.warn(s.Name + ": " + warning)
			}
		}
		shared := ledger.Row{Round: id, Tag: cmp.Or(s.foreignTag, ledger.DefaultTag), Probe: tool.Probe, Model: run.Model}
		if err := s.foreignRound(shared, run.Steps); err != nil {
			return err
		}
	}
	return nil
}

// foreignRoundID starts with the time, as ours do, and ends in a hash of the figures, so that it outlasts renaming.
func foreignRoundID(tool *foreign.Tool, run foreign.Run) string {
	digest := sha256.New()
	for _, step := range run.Steps {
		for _, request := range step.Requests {
			fmt.Fprintf(digest, "%.3f %.3f %d\n", request.TTFT, request.Total, request.Outcome)
		}
	}
	id := fmt.Sprintf("%s-%.4x", tool.Probe, digest.Sum(nil))
	if began := run.Steps[0].Began; !began.IsZero() {
		return began.Format(ledger.RoundTimeLayout) + "-" + id
	}
	return id
}

func (s *scanner) foreignRound(row ledger.Row, steps []foreign.Step) error {
	for i, step := range steps {
		load := ledger.Load{Step: i + 1, Rate: step.Rate, Arrivals: step.Arrivals, Concurrency: step.Concurrency}
		for _, request := range step.Requests {
			if request.Outcome != foreign.Unfinished {
				load.Planned++
			}
		}
		for _, request := range step.Requests {
			row.Run++
			row.Load = new(load)
			request = request.FromItsTurn()
			row.Load.Due, row.Load.Open = stats.Round(request.Start, 3), request.Open
			if !step.Began.IsZero() {
				row.Time = step.Began.Add(time.Duration(request.Start * float64(time.Millisecond))).Round(time.Microsecond)
			}
			checked, err := s.Complete(withRequest(row, request))
			if !ledger.IsDuration(request.Start) || row.Time.Year() > 9999 {
				err = errors.New("its start is no time in the tool's own unit: copy the file again as the benchmark wrote it")
			}
			if err != nil {
				return fmt.Errorf("%s: request %d, by the order in which they were sent: %w", s.Name, row.Run, err)
			}
			if err := s.neighbours.add(checked); err != nil {
				return err
			}
		}
	}
	return nil
}

var foreignErrors = map[foreign.Outcome]ledger.ErrorKind{
	foreign.TimedOut: ledger.ErrorTimeout, foreign.Empty: ledger.ErrorEmpty, foreign.Unfinished: ledger.ErrorCanceled,
}

func withRequest(row ledger.Row, request foreign.Request) ledger.Row {
	row.OK, row.Status, row.Error = request.Outcome == foreign.Answered, request.Status, foreignErrors[request.Outcome]
	row.Total, row.InputTokens = millis(request.Total), unlessZero(request.InputTokens)
	if !row.OK {
		return row
	}
	row.TTFT, row.FirstText = millis(request.TTFT), millis(request.FirstText)
	row.LastToken, row.GapMean = millis(request.LastToken), millis(request.Gap)
	row.OutputTokens, row.Chunks = unlessZero(request.OutputTokens), request.Chunks
	if request.Queue != nil {
		row.Stages = map[string]float64{ledger.StageClientQueue: stats.Round(*request.Queue, 3)}
	}
	for i, arrival := range row.Chunks {
		row.Chunks[i] = stats.Round(arrival, 3)
	}
	return row
}

func millis(ms float64) ledger.Optional[float64] { return unlessZero(stats.Round(ms, 3)) }

func unlessZero[T int | float64](value T) ledger.Optional[T] {
	return ledger.Optional[T]{Value: value, Known: value != 0}
}
