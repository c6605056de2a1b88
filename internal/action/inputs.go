package action

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// The values of mode.
const (
	modeCheck  = "check"
	modeRecord = "record"
	modeProbe  = "probe"
)

// The values of comment and issue.
const (
	auto   = "auto"
	always = "always"
	never  = "never"
)

// The values of baseline-ref that are not Git's.
const (
	refHead = "head"
	refBase = "base"
)

// defaults holds what an unset or empty input stands for. The runner applies
// action.yml's defaults only to inputs that are left out.
var defaults = map[string]string{
	"mode":         modeCheck,
	"suite":        suite.DefaultFile,
	"baseline":     suite.DefaultBaseline,
	"load":         "false",
	"sweep":        "false",
	"reset":        "false",
	"baseline-ref": refHead,
	"accept-label": "tokenlag-accept",
	"comment":      auto,
	"issue":        auto,
	"propose":      "false",
}

// inputs are the step's settings. action.yml describes them.
type inputs struct {
	mode            string
	suite, baseline string
	ledgers, traces []string

	choices suite.Choices
	reset   bool

	baselineRef, acceptLabel string
	comment, issue           string
	matrix                   string
	propose                  bool
	historyBranch            string
	token                    string

	webhook, otlpEndpoint string
}

// readInputs reads every input, also past a bad one, which takes its default:
// the error still has to be reported in the right place.
func readInputs(input func(name string) string) (inputs, error) {
	r := inputReader{input: input}
	in := inputs{
		mode:     r.choice("mode", modeCheck, modeRecord, modeProbe),
		suite:    r.text("suite"),
		baseline: r.text("baseline"),
		ledgers:  r.lines("ledger"),
		traces:   r.lines("traces"),
		choices: suite.Choices{
			Place:     setting.Workflow,
			URL:       r.text("url"),
			Model:     r.text("model"),
			Protocol:  r.text("protocol"),
			Key:       r.text("api-key"),
			Tag:       r.text("tag"),
			Runs:      r.count("runs"),
			Deadline:  r.text("deadline"),
			Load:      r.yes("load"),
			Sweep:     r.yes("sweep"),
			Probes:    suite.SplitNames(r.text("probes")),
			OnReroute: r.choice("on-reroute", suite.RerouteWarn, suite.RerouteFail),
			Against:   suite.Against{URL: r.text("against"), Model: r.text("against-model"), Key: r.text("against-api-key")},
		},
		reset:         r.yes("reset"),
		baselineRef:   r.text("baseline-ref"),
		acceptLabel:   r.text("accept-label"),
		comment:       r.choice("comment", auto, always, never),
		issue:         r.choice("issue", auto, always, never),
		matrix:        r.text("matrix"),
		propose:       r.yes("propose"),
		historyBranch: strings.TrimPrefix(r.text("history-branch"), "refs/heads/"),
		token:         r.text("github-token"),

		webhook:      r.text("webhook"),
		otlpEndpoint: r.text("otlp-endpoint"),
	}
	return in, cmp.Or(r.err, in.conflict())
}

func (in inputs) conflict() error {
	switch {
	case in.mode == modeProbe && len(in.ledgers) > 0:
		return errors.New("`mode: probe` measures, so it reads no `ledger`; its rows are at the `ledger` output")
	case in.mode != modeCheck && in.historyBranch != "":
		return errors.New("`history-branch` keeps the rounds that are checked, so it needs `mode: check`")
	case in.mode == modeProbe && in.propose:
		return errors.New("`mode: probe` leaves the baseline alone, so there is nothing to `propose`; use `mode: record`")
	case in.choices.Against.URL != "" && (in.mode == modeRecord || in.propose):
		return errors.New("`against` compares two endpoints without a baseline, so there is nothing to record or `propose`")
	}
	return nil
}

type inputReader struct {
	input func(name string) string
	err   error
}

func (r *inputReader) text(name string) string { return cmp.Or(r.input(name), defaults[name]) }

func (r *inputReader) refuse(name, want string) {
	r.err = cmp.Or(r.err, fmt.Errorf("the input `%s` is %s; use %s", name, safe.Code(r.text(name)), want))
}

func (r *inputReader) choice(name string, choices ...string) string {
	value := strings.ToLower(r.text(name))
	if value == "" || slices.Contains(choices, value) {
		return value
	}
	last := len(choices) - 1
	r.refuse(name, strings.Join(choices[:last], ", ")+" or "+choices[last])
	return defaults[name]
}

func (r *inputReader) yes(name string) bool { return r.choice(name, "true", "false") == "true" }

// count returns 0 for an input that is not set.
func (r *inputReader) count(name string) int {
	if r.text(name) == "" {
		return 0
	}
	count, err := strconv.Atoi(r.text(name))
	if err != nil || count < 1 {
		r.refuse(name, "a whole number of 1 or more")
		return 0
	}
	return count
}

func (r *inputReader) lines(name string) []string {
	var items []string
	for item := range strings.Lines(r.text(name)) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
