package main

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

// shellRemedies words the changes to a baseline as commands that repeat the user's own flags.
type shellRemedies struct {
	flags   sharedFlags
	outcome check.Outcome
}

func (r shellRemedies) Record(probes []string) view.Step {
	if len(probes) == len(r.outcome.Probes) && !r.flags.underLoad() {
		probes = r.flags.choices.Probes
	}
	return r.step(probes, false)
}

func (r shellRemedies) Replace(probes []string) view.Step { return r.step(probes, true) }

// For narrows the commands to one of several rounds that were checked together.
func (r shellRemedies) For(round ledger.Round) view.Remedies {
	r.outcome.Round, r.flags.choices.Tag = round, round.Tag
	return r
}

// step takes the checked round from its ledger where there is one, which spends no tokens.
func (r shellRemedies) step(probes []string, reset bool) view.Step {
	flags := r.flags
	if len(flags.ledgers) == 0 && flags.out != "" {
		flags.ledgers, flags.traces = []string{flags.out}, nil // Its rows have their stages.
	}
	if len(flags.ledgers) > 0 {
		flags.round = r.outcome.Round.ID
	} else if flags.underLoad() {
		probes = flags.choices.Probes // The same mix is offered again.
	}
	return view.Step{Text: "run:", Command: flags.recordLine(probes, reset)}
}

func (f *sharedFlags) underLoad() bool { return f.choices.Load || f.choices.Sweep }

// recordLine is the record command for these flags.
func (f *sharedFlags) recordLine(probes []string, reset bool) string {
	words := []string{"tokenlag", "record"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, "--"+flag, safe.ShellWord(value))
			}
		}
	}
	if reset {
		words = append(words, "--reset")
	}
	for _, probe := range probes {
		add("probe", suite.JoinNames(probe))
	}
	if f.baseline != suite.DefaultBaseline {
		add("baseline", f.baseline)
	}
	add("tag", f.choices.Tag)
	add("ledger", f.ledgers...)
	add("traces", f.traces...)
	add("round", f.round)
	if len(f.ledgers) > 0 && len(f.traces) > 0 {
		add("suite", f.suite)
	}
	if len(f.ledgers) == 0 {
		if f.underLoad() {
			words = append(words, "--load")
		}
		if f.choices.Sweep {
			words = append(words, "--sweep")
		}
		add("suite", f.suite)
		add("url", withoutSecrets(f.choices.URL, f.keys))
		add("model", f.choices.Model)
		add("protocol", f.choices.Protocol)
		if f.choices.Runs > 0 {
			add("runs", strconv.Itoa(f.choices.Runs))
		}
	}
	return strings.Join(words, " ")
}

// withoutSecrets puts a placeholder for a URL that may hold a key.
func withoutSecrets(address string, keys []string) string {
	address = strings.TrimSpace(address)
	if parsed, err := url.Parse(address); err != nil || parsed.Opaque != "" && strings.Contains(address, "@") ||
		parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" || strings.Contains(safe.URL(parsed, keys...), safe.Removed) {
		return "YOUR_URL"
	}
	return address
}
