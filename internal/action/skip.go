package action

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/serve"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// reasonToSkip explains a step that ended with err, or with none, only because there was nothing to measure yet
// or GitHub withheld its secrets. It is "" for any other.
func (s *step) reasonToSkip(err error) string {
	if errors.Is(err, errNotDeployed) {
		return fmt.Sprintf("The deployment is %s. It is checked once it has succeeded.", safe.Code(s.run.Deployment.State))
	}
	kind := secretsWithheld(s.run)
	if kind == "" {
		return ""
	}
	withheld := "GitHub gives no secrets to a pull request " + kind
	missing, lacksVariable := errors.AsType[*serve.MissingError](err)
	switch {
	case lacksVariable:
		return fmt.Sprintf("%s, so the app lacks %s and nothing was measured.", withheld, safe.Code(missing.Variable))
	case errors.Is(err, probe.ErrNoKey), err != nil && s.refusedWithoutKey():
		return withheld + ", so there is no API key and nothing was measured."
	case s.baseDoesNotWork(err):
		return withheld + ", and the base branch's app does not work in this run, so nothing was compared."
	}
	return ""
}

// refusedWithoutKey reports whether the endpoint asked for a key, although no suite said that it would.
func (s *step) refusedWithoutKey() bool {
	rows := s.sentRows()
	return !s.secrets.hasKey && len(rows) > 0 && !slices.ContainsFunc(rows, func(row ledger.Row) bool {
		return row.Status != http.StatusUnauthorized && row.Status != http.StatusForbidden
	})
}

// baseDoesNotWork reports whether the app that was merged already did not build, start or answer once.
// That is how an app shows that it lacks a secret which no suite names.
func (s *step) baseDoesNotWork(err error) bool {
	if failed, ok := errors.AsType[*serve.Error](err); ok {
		return failed.Arm == ledger.ArmBase
	}
	if s.checked.Settings.Base == nil {
		return false
	}
	rows := slices.DeleteFunc(s.sentRows(), func(row ledger.Row) bool { return row.Arm != ledger.ArmBase })
	return len(rows) > 0 && !slices.ContainsFunc(rows, func(row ledger.Row) bool { return row.OK })
}

func (s *step) sentRows() []ledger.Row {
	if !s.measures() || s.results == "" {
		return nil
	}
	rows, _ := ingest.Read([]string{s.results.Ledger()}, func(string) {}) // An empty ledger is an error.
	return rows
}
