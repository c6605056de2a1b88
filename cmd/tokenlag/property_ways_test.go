package main

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
	"github.com/tokenlag/tokenlag/internal/testkit/harm"
)

// A way is one way to get a verdict. A feature that adds one adds an entry to ways.
type way struct {
	name string
	// draws is its part of the draws of a test. Those that send requests cost more, and get fewer.
	draws int
	size  harm.Size
	// sees leaves out of a round what this way cannot know. It is nil where that is nothing.
	sees func([]harm.Request) []harm.Request
	// prepare takes the rounds before a change, and returns what judges a round after it.
	prepare func(s *stage, before [][]harm.Request) checker
}

type checker func(now []harm.Request) exit.Code

var (
	storedSize = harm.Size{Rounds: 6, Requests: []int{12, 30, 30, 30, 100}}
	liveSize   = harm.Size{Rounds: 1, Requests: []int{30}}
)

var ways = []way{
	{name: "by the gate alone", draws: 200, size: storedSize, prepare: gateWay(false)},
	{name: "by the gate alone, side by side", draws: 90, size: harm.Size{Rounds: 1, Requests: storedSize.Requests}, prepare: gateWay(true)},
	{name: "stored", draws: 36, size: storedSize, prepare: storedWay(func(*ledger.Row) {})},
	{name: "stored prompts", draws: 10, size: storedSize, prepare: storedWay(func(row *ledger.Row) { row.PromptLine = 1 + row.Run%30 })},
	{name: "stored side by side", draws: 22, size: harm.Size{Rounds: 1, Requests: storedSize.Requests}, prepare: storedSideBySide(0)},
	{name: "stored in turns", draws: 10, size: harm.Size{Rounds: 1, Requests: []int{48, 120}}, prepare: storedSideBySide(gate.BlockRuns)},
	{name: "the first turn", draws: 5, size: storedSize, prepare: amongQuietWay(place{turn: 1}, place{turn: 2}, place{turn: 3})},
	{name: "a later turn", draws: 8, size: storedSize, prepare: amongQuietWay(place{turn: 2}, place{turn: 1})},
	{name: "one of several users", draws: 8, size: storedSize, prepare: amongQuietWay(place{user: 2}, place{user: 1}, place{user: 3})},
	{name: "several users", draws: 8, size: storedSize, prepare: allAlikeWay(place{user: 1}, place{user: 2}, place{user: 3})},
	{name: "later turns of several users", draws: 5, size: storedSize, prepare: allAlikeWay(place{2, 1}, place{2, 2}, place{3, 1}, place{3, 2})},
	{name: "an agent", draws: 14, size: storedSize, prepare: storedWay(withSteps)},
	{name: "an agent side by side", draws: 8, size: harm.Size{Rounds: 1, Requests: storedSize.Requests}, prepare: agentSideBySide},
	{name: "imported", draws: 20, size: harm.Size{Rounds: 2, Requests: []int{30, 100, 300}}, sees: harm.Benchmarked, prepare: importedWay},
	{name: "live", draws: 3, size: liveSize, prepare: liveWay("")},
	{name: "under load", draws: 3, size: liveSize, prepare: liveWay("[load]\nrate = 1\nduration = '60s'\n", "--load")},
	{name: "in a sweep", draws: 2, size: liveSize,
		prepare: liveWay("[load]\nrate = 1\nmax_rate = 2\nduration = '60s'\nttft_target = '10s'\n", "--sweep")},
	{name: "side by side", draws: 3, size: liveSize, prepare: liveSideBySide},
	{name: "behind an app", draws: 3, size: liveSize, prepare: behindAnApp},
	{name: "stored with calls", draws: 10, size: storedSize, prepare: storedWay(inTheApp)},
	{name: "in the Action", draws: 3, size: liveSize, prepare: actionWay},
}

// shows reports whether the scene has a harm that people would feel, in what this way sees of it.
func (w way) shows(scene harm.Scene) bool {
	if w.sees == nil {
		return harm.Felt(scene.Before, scene.Now)
	}
	var before [][]harm.Request
	for _, round := range scene.Before {
		before = append(before, w.sees(round))
	}
	return harm.Felt(before, w.sees(scene.Now))
}

// gateWay calls the gate as a Go program does. It touches no file, and so affords many draws.
func gateWay(sideBySide bool) func(*stage, [][]harm.Request) checker {
	roundOf := func(requests []harm.Request) (round gate.Round) {
		for _, row := range harm.Rows(requests, ledger.Row{})[1:] {
			round.Samples = append(round.Samples, row.Sample())
		}
		return round
	}
	return func(_ *stage, before [][]harm.Request) checker {
		var probe gate.Probe
		for _, round := range before {
			probe.Baseline = append(probe.Baseline, roundOf(round))
		}
		if sideBySide {
			probe.Against = &probe.Baseline[0]
		}
		return func(now []harm.Request) exit.Code {
			probe.Current = roundOf(now)
			return check.Outcome{Report: gate.Compare([]gate.Probe{probe}, gate.DefaultOptions())}.ExitCode()
		}
	}
}

func storedWay(edit func(*ledger.Row)) func(*stage, [][]harm.Request) checker {
	return func(s *stage, before [][]harm.Request) checker {
		rowsOf := func(rounds ...[]harm.Request) (rows []ledger.Row) {
			for _, round := range rounds {
				rows = append(rows, harm.Rows(round, s.nextRound())...)
			}
			for i := range rows {
				edit(&rows[i])
			}
			return rows
		}
		s.must("record", "--ledger", s.ledger(rowsOf(before...)))
		return func(now []harm.Request) exit.Code { return s.run("check", "--ledger", s.ledger(rowsOf(now))) }
	}
}

// storedSideBySide has the sides take turns in blocks of so many runs, unless that is 0.
func storedSideBySide(blockRuns int) func(*stage, [][]harm.Request) checker {
	return func(s *stage, before [][]harm.Request) checker {
		return func(now []harm.Request) exit.Code {
			base := s.nextRound()
			head := base
			base.Arm, head.Arm = ledger.ArmBase, ledger.ArmHead
			rows := append(harm.Rows(before[0], base), harm.Rows(now, head)...)
			for i := 0; blockRuns > 0 && i < len(rows); i++ {
				rows[i].Block = 1 + max(rows[i].Run-1, 0)/blockRuns
			}
			return s.run("check", "--ledger", s.ledger(rows))
		}
	}
}

func importedWay(s *stage, before [][]harm.Request) checker {
	file := func(round []harm.Request) string {
		like := s.nextRound()
		result, err := harm.VLLMResult(round, like.Time)
		testkit.Must(s, err)
		testkit.WriteFile(s, like.Round+".json", string(result))
		return like.Round + ".json"
	}
	for _, round := range before {
		s.must("record", "--ledger", file(round))
	}
	return func(now []harm.Request) exit.Code { return s.run("check", "--ledger", file(now)) }
}

func liveWay(moreSuite string, flags ...string) func(*stage, [][]harm.Request) checker {
	return func(s *stage, before [][]harm.Request) checker {
		server := s.serveSuite(moreSuite)
		for _, round := range before {
			server.Play(round)
			s.must(append([]string{"record"}, flags...)...)
		}
		return func(now []harm.Request) exit.Code {
			server.Play(now)
			return s.run(append([]string{"check"}, flags...)...)
		}
	}
}

func liveSideBySide(s *stage, before [][]harm.Request) checker {
	base, head := new(harm.Server), s.serveSuite("")
	url := s.network.Serve(s, base) + "/v1"
	return func(now []harm.Request) exit.Code {
		base.Play(before[0])
		head.Play(now)
		return s.run("check", "--against", url)
	}
}

func actionWay(s *stage, before [][]harm.Request) checker {
	s.network.AsDefault(s)
	server := s.serveSuite("")
	server.Play(before[0])
	s.must("record", "--tag", "ci")

	api := fakegithub.ServedBy(func(handler http.Handler) string { return s.network.Serve(s, handler) })
	api.Commit(fakegithub.DefaultBranch, fakegithub.Files{
		suite.DefaultFile: testkit.ReadFile(s, suite.DefaultFile), suite.DefaultBaseline: testkit.ReadFile(s, suite.DefaultBaseline),
	})
	pull := api.AddIssue(fakegithub.Issue{Head: "feature", Base: fakegithub.DefaultBranch})
	testkit.WriteFile(s, "event.json", fmt.Sprintf(`{"pull_request": {"number": %d,
		"head": {"ref": "feature", "sha": "feedface", "repo": {"full_name": %[2]q}},
		"base": {"ref": %[3]q, "sha": %[4]q, "repo": {"full_name": %[2]q}}}}`,
		pull.Number, fakegithub.Repository, pull.Base, api.Branches[pull.Base]))
	maps.Copy(s.env, map[string]string{
		"GITHUB_API_URL": api.URL, "GITHUB_SERVER_URL": api.URL, "GITHUB_REPOSITORY": fakegithub.Repository,
		"GITHUB_WORKSPACE": s.folder, "GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": "event.json",
		"GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary", "INPUT_GITHUB-TOKEN": fakegithub.Token, "INPUT_TAG": "ci",
	})
	return func(now []harm.Request) exit.Code {
		server.Play(now)
		return s.run("action")
	}
}

// A stage is an empty folder, and a network on a fake clock, in which commands run.
type stage struct {
	*testing.T
	network *testkit.Network
	folder  string
	env     map[string]string
	// output is that of the last command.
	output strings.Builder
	rounds int
	// options are those of every client, beside the network.
	options []probe.Option
}

func newStage(t *testing.T, network *testkit.Network) *stage {
	s := &stage{T: t, network: network, folder: t.TempDir(), env: map[string]string{}}
	t.Chdir(s.folder)
	return s
}

func (s *stage) run(args ...string) exit.Code {
	s.output.Reset()
	a := appOn(s.network, testkit.Env(s.env), &s.output, &s.output)
	a.clientOptions = append(a.clientOptions, s.options...)
	return a.run(s.Context(), args)
}

func (s *stage) must(args ...string) {
	s.Helper()
	if code := s.run(args...); code != exit.OK {
		s.Fatalf("%q exits %d\n%s", args, code, &s.output)
	}
}

// nextRound returns what the rows of one more round share.
func (s *stage) nextRound() ledger.Row {
	s.rounds++
	return ledger.Row{Round: fmt.Sprint("round-", s.rounds), Time: time.Now().AddDate(0, 0, s.rounds-20), Tag: ledger.DefaultTag, Probe: "chat"}
}

func (s *stage) ledger(rows []ledger.Row) string {
	path := rows[0].Round + ".jsonl"
	testkit.Must(s, fakeround.Append(path, rows))
	return path
}

// serveSuite writes a suite of one probe, and returns its endpoint.
func (s *stage) serveSuite(more string) *harm.Server {
	server := new(harm.Server)
	testkit.WriteFile(s, suite.DefaultFile, fmt.Sprintf("[endpoint]\nurl = %q\nmodel = %q\n[[probe]]\nname = 'chat'\nprompt = 'Hello'\n%s",
		s.network.Serve(s, server)+"/v1", harm.Model, more))
	return server
}
