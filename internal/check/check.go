package check

import (
	"context"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/ingest"
)

// Check judges the latest rounds of the job's ledgers, or else a new one, which it
// measures a second time before it fails. The baseline may be empty, not nil.
func (j Job) Check(ctx context.Context, accepted *baseline.File) (Outcome, error) {
	if len(j.Ledgers) > 0 {
		return j.checkStored(accepted)
	}
	return j.checkLive(ctx, accepted)
}

func (j Job) checkStored(accepted *baseline.File) (Outcome, error) {
	rounds, err := j.storedRounds()
	if err != nil {
		return Outcome{}, err
	}
	if rounds, err = ingest.Rejoin(rounds); err != nil {
		return Outcome{}, err
	}
	parts, leftOut, err := j.latestParts(rounds, accepted)
	if err != nil {
		return Outcome{}, err
	}
	outcome := j.judgeParts(parts, accepted)
	outcome.Past.Options = j.Settings.Policy()
	if len(rounds) > len(parts) {
		outcome.Past.AddRounds(rounds)
	}
	for _, part := range parts {
		if part.Round.Incomplete != "" {
			outcome.Notes = append(outcome.Notes, "The rows show an unfinished round: "+part.Round.Incomplete+".")
		}
	}
	outcome.Notes = append(outcome.Notes, leftOut...)
	return outcome, nil
}
