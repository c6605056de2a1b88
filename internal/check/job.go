package check

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Job says where rounds come from.
type Job struct {
	Settings suite.Settings
	// Ledgers, when given, supply the rounds, and nothing is sent.
	Ledgers []string
	// Traces are files of spans, which give the rows the times of the suite's stages.
	Traces []string
	// RoundID picks one round of the Ledgers.
	RoundID string
	Edits   gate.EditPolicy
	// Out, when given, is the ledger that each request is appended to as it completes.
	Out           string
	Meter         Meter
	ClientOptions []probe.Option
	// Withheld are secrets that an app which is started never gets, such as the Action's token.
	Withheld []string
	// LoadWatcher is told how a load test is going.
	LoadWatcher loadtest.Watcher

	around run.Around
}

// A Meter shows how a job is going.
type Meter interface {
	run.Watcher
	Say(line string)
	Warn(warning string)
}
