package main

import (
	"os"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

func TestDiffAgreesWithCheck(t *testing.T) {
	round := func(id, served string, ttft float64) []ledger.Row {
		return fakeround.Round{Like: ledger.Row{Round: id, Tag: ledger.DefaultTag, Model: "m", ServedModel: served}, TTFT: ttft}.Rows()
	}
	limited := round("new", "m-1", 200)
	for i := range limited {
		if i%5 > 1 {
			limited[i].OK, limited[i].Status, limited[i].Error = false, 429, ledger.ErrorRateLimited
		}
	}
	for suite, c := range map[string]struct {
		rows []ledger.Row
		code exit.Code
	}{
		"[gate]\nrate_limits = 'fail'":                             {limited, exit.Failed},
		"[identity]\nsame_model = ['m-*']":                         {round("new", "m-2", 900), exit.Failed},
		"[[probe]]\nname = 'chat'\nprompt = 'Hi'\ntolerance = 4.0": {round("new", "m-1", 360), exit.OK},
	} {
		t.Chdir(t.TempDir())
		testkit.Must(t, os.WriteFile("tokenlag.toml", []byte(suite), 0o600))
		testkit.Must(t, fakeround.Append("old.jsonl", round("old", "m-1", 200)))
		testkit.Must(t, fakeround.Append("new.jsonl", c.rows))
		mustExit(t, exit.OK, "record", "--ledger", "old.jsonl")
		checked := runForJSON(t, c.code, "check", "--ledger", "new.jsonl").Get("verdict").Str
		compared := runForJSON(t, exit.OK, "diff", "old.jsonl", "new.jsonl", "--suite", "tokenlag.toml").Get("verdict").Str
		if checked != compared {
			t.Errorf("with %q, check says %s and diff %s", suite, checked, compared)
		}
	}
}
