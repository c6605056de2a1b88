package loadtest

import (
	"context"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
)

// A Watcher is told how a test is going.
type Watcher interface {
	Started(url string, plan *Plan)
	// Failed explains the first failure of each kind.
	Failed(why string)
	// Ended is called for each request, one at a time.
	Ended(ledger.Row)
	StepEnded(Step)
}

// Offer sends a plan's load through client, and hands each row to write as its request ends.
func Offer(ctx context.Context, plan *Plan, client *probe.Client, write func(ledger.Row) error, watcher Watcher) (Result, error) {
	watcher.Started(client.URL(), plan)
	return Runner{
		Send:      NewSender(client, watcher.Failed),
		StepEnded: watcher.StepEnded,
		Write: func(row ledger.Row) error {
			watcher.Ended(row)
			return write(row)
		},
	}.Run(ctx, plan)
}
