package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Load runs a load test on the job's endpoints. Its rows, which can be millions, are kept only in the ledger.
func (j Job) Load(ctx context.Context, plan *loadtest.Plan) (loadtest.Result, error) {
	j.Out = cmp.Or(j.Out, suite.DefaultLedger)
	live, err := j.openForLoad()
	if err != nil {
		return loadtest.Result{}, err
	}
	rows := 0
	result, err := loadtest.Offer(ctx, plan, live.plan, func(row ledger.Row) error {
		rows++
		return live.out.Append(row)
	}, j.LoadWatcher)
	if err := errors.Join(err, live.close()); err != nil {
		return loadtest.Result{}, err
	}
	j.Meter.Say(fmt.Sprintf("Appended %s to %s", words.Plural(rows, "row"), j.Out))
	return result, nil
}

func (j Job) openForLoad() (*liveRound, error) {
	j.ClientOptions = append(slices.Clip(j.ClientOptions), probe.ForManyStreams())
	return j.open()
}
