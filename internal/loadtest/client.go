package loadtest

import (
	"context"
	"errors"
	"sync"
	"syscall"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
)

// A Sender makes one request. Its error is set only when the failure points to a
// wrong key, URL or model, or is errAdapted or errNotTakenUp.
type Sender func(context.Context, *probe.Prepared) (*ledger.Row, error)

// errAdapted is a refusal that the client has learnt to avoid, such as of one field.
var errAdapted = errors.New("the endpoint keeps refusing the request's fields")

// errNotTakenUp marks a request that the server never began on.
var errNotTakenUp = errors.New("the endpoint keeps turning the request away unread")

// NewSender sends through client. It tells explain why the first failure of each kind happened.
func NewSender(client *probe.Client, explain func(why string)) Sender {
	type kind struct {
		error  ledger.ErrorKind
		status int
	}
	var explained sync.Map
	return func(ctx context.Context, one *probe.Prepared) (*ledger.Row, error) {
		row, failure := client.SendPrepared(ctx, one)
		if failure == nil || row.Error == ledger.ErrorCanceled {
			return row, nil
		}
		if failure.NotTakenUp() {
			return row, errNotTakenUp
		}
		why := failure.String()
		if outOfSockets(failure.Err) {
			row.Error, why = ledger.ErrorGenerator, "this machine has no file descriptor or port left; raise `ulimit -n`, or offer less load from it"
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

// deliver sends a request, and again if the server never took it up. It hands resent the rows of those tries.
func (send Sender) deliver(ctx context.Context, one *probe.Prepared, resent func(*ledger.Row)) (*ledger.Row, error) {
	for tries := 0; ; tries++ {
		row, err := send(ctx, one)
		if !errors.Is(err, errNotTakenUp) || tries == probe.MaxResends {
			return row, err
		}
		row.Error = ledger.ErrorResent
		resent(row)
	}
}
