package main

import (
	"errors"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/view"
)

// printCost is --dry-run for a command that sends one round. It needs no key.
func (a *app) printCost(o output, job check.Job, isCheck bool) error {
	if len(job.Ledgers) > 0 {
		return errors.New("--ledger sends no request, so there is nothing for --dry-run to count: leave out one of them")
	}
	if !isCheck {
		job = job.AsSent()
	}
	if err := probe.Vet(job.Settings); err != nil {
		return err
	}
	if job.Settings.Choices.Load {
		plan, err := job.LoadPlan()
		if err != nil {
			return err
		}
		return a.print(o, view.LoadSpend(job.Settings.Suite, plan, isCheck, job.Settings.Base != nil))
	}
	work, err := probe.PlanWork(job.Settings)
	if err != nil {
		return err
	}
	count := view.NewCost
	if isCheck {
		count = view.NewCheckCost
	}
	cost := count(job.Settings.Suite, work.Probes, job.Settings.TwoServers())
	document := cost.Document(isCheck)
	document.Add(cost.Notes(job.Settings.Suite, work.Probes, isCheck)...)
	document.Add(view.ServeNotes(job.Settings)...)
	return a.print(o, render.Plain(cost, document))
}
