package action

import (
	"context"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/view"
)

// The verdicts of the modes that judge nothing.
const (
	verdictRecorded = "recorded"
	verdictMeasured = "measured"
)

// record is the mode of that name.
func (s *step) record(ctx context.Context) result {
	recorded, err := s.addRounds(ctx)
	if err != nil {
		return s.failure(err)
	}
	return recorded
}

func (s *step) addRounds(ctx context.Context) (result, error) {
	job, err := s.chosenJob(ctx)
	if err != nil {
		return result{}, err
	}
	recording, err := job.Record(ctx, s.in.baseline, s.in.reset)
	s.keepRows(recording.Offered...)
	handOver(s.in.baseline)
	if err != nil {
		return result{}, err
	}
	recorded := result{Output: render.Output{Result: view.NewRecord(recording, s.in.baseline)}, verdict: verdictRecorded}
	if s.in.propose {
		if err := s.proposeRecording(ctx, &recorded, recording, job.Settings.Identity.SameModel); err != nil {
			return result{}, fmt.Errorf("the baseline was recorded in the workspace but not proposed: %w", err)
		}
	}
	return recorded, nil
}

// probe is the mode of that name.
func (s *step) probe(ctx context.Context) result {
	job, err := s.chosenJob(ctx)
	if err != nil {
		return s.failure(err)
	}
	round, err := job.Probe(ctx)
	if err != nil {
		return s.failure(err)
	}
	figures, err := view.SumUp(round)
	if err != nil {
		return s.failure(err)
	}
	return result{Output: render.Output{Result: figures}, verdict: verdictMeasured}
}

func (s *step) chosenJob(ctx context.Context) (check.Job, error) {
	file, err := s.chosenSuite(ctx, s.chooseFiles(ctx))
	if err != nil {
		return check.Job{}, err
	}
	return s.job(ctx, file)
}
