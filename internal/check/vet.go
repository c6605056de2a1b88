package check

import "github.com/tokenlag/tokenlag/baseline"

// VetRecord refuses what Record would before its first request: a baseline that cannot be read, or that the round could not join.
func (j Job) VetRecord(path string, reset bool) error {
	keeping, err := LoadBaseline(path)
	if err != nil || len(j.Ledgers) > 0 {
		return err
	}
	if reset {
		keeping = new(baseline.File)
	}
	j = j.AsSent()
	if !j.Settings.Choices.Load {
		return j.foreseeRefusal(keeping)
	}
	test, err := j.LoadPlan()
	if err != nil {
		return err
	}
	return refuseChanged(keeping, test.Tag, test.Probes, test.ProbeKey)
}
