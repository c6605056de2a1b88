package loadtest

import (
	"context"
	"errors"
	"sync"
	"syscall"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Sender makes one request. Its error is set only when the failure points to a
// wrong key, URL or model, or is errAdapted.
type Sender func(context.Context, suite.Probe) (ledger.Row, error)

// errAdapted is a refusal that the client has learnt to avoid, such as of one field.
var errAdapted = errors.New("the endpoint keeps refusing the request's fields")

// NewSender sends through client. It tells explain why the first failure of each kind happened.
func NewSender(client *probe.Client, explain func(why string)) Sender {
	type kind struct {
		error  ledger.ErrorKind
		status int
	}
	var explained sync.Map
	return func(ctx context.Context, one suite.Probe) (ledger.Row, error) {
		row, failure := client.Send(ctx, one)
		if failure == nil || row.Error == ledger.ErrorCanceled {
			return row, nil
		}
		why := failure.String()
		if outOfSockets(failure.Err) {
			row.Error, why = ledger.ErrorGenerator, "this machine has no file descriptor or port left; raise `ulimit -n`, or add machines with --shard"
		}
		if _, before := explained.LoadOrStore(kind{row.Error, row.Status}, true); !before {
			explain(why)
		}
		switch {
		case failure.Adapted():
			return row, errAdapted
		case failure.Misconfigured():
			return row, errors.New(why)
		default:
			return row, nil
		}
	}
}

func outOfSockets(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.EADDRNOTAVAIL)
}
