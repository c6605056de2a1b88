package check

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

var allLoads = flag.Bool("all-loads", false, "measure the whole table of docs/evidence.md, which takes minutes")

// A site is a steady endpoint under one load. With four slots it serves about 9.7 requests a second:
// 200 ms to the first token and 200 ms after it, each with a spread of 25%. Its speed varies by drift between rounds.
type site struct {
	load  string
	drift float64
}

// queue stands for the endpoint and the client, without the cost of HTTP.
func queue(slots int, speed float64, seed uint64) loadtest.Sender {
	taken := make(chan struct{}, slots)
	var serial atomic.Uint64
	return func(_ context.Context, one *probe.Prepared) (*ledger.Row, error) {
		random := rand.New(rand.NewPCG(seed, serial.Add(1)))
		row := &ledger.Row{Time: time.Now(), Probe: one.Name, Model: "m", ServedModel: "m", OK: true}
		taken <- struct{}{}
		for range 2 {
			time.Sleep(time.Duration(speed * math.Exp(0.25*random.NormFloat64()) * float64(200*time.Millisecond)))
			row.Chunks = append(row.Chunks, 1000*time.Since(row.Time).Seconds())
		}
		<-taken
		row.Total, row.FirstText, row.TextBytes = ledger.Some(row.Chunks[1]), ledger.Some(row.Chunks[0]), ledger.Some(8)
		row.Derive()
		return row, nil
	}
}

// rounds offers the load twice in each, as a check that confirms does.
func (s site) rounds(t *testing.T, slots, count int) []ledger.Round {
	random := rand.New(rand.NewPCG(uint64(slots), 1))
	plan, err := s.job(t, "").LoadPlan()
	testkit.Must(t, err)
	var rows []ledger.Row
	synctest.Test(t, func(t *testing.T) {
		for i := range count {
			plan.RoundID = strconv.Itoa(i)
			send := queue(slots, math.Exp(s.drift*random.NormFloat64()), random.Uint64())
			for _, plan.Attempt = range []int{0, ledger.ConfirmationAttempt} {
				_, err := loadtest.Runner{Send: send, Write: func(row ledger.Row) error {
					rows = append(rows, row)
					return nil
				}}.Run(t.Context(), plan)
				testkit.Must(t, err)
			}
		}
	})
	return ledger.Rounds(rows)
}

func (s site) job(t *testing.T, more string) Job {
	file, err := suite.Parse("suite", []byte("[[probe]]\nname = 'a'\nprompt = 'Hi'\n[load]\n"+s.load+"\n"+more), nil)
	testkit.Must(t, err)
	settings, err := suite.Resolve(file, suite.Choices{}, testkit.Env(nil))
	testkit.Must(t, err)
	return Job{Settings: settings}
}

func firstAttempt(round ledger.Round) ledger.Round {
	for i, row := range round.Rows {
		if row.Attempt >= ledger.ConfirmationAttempt {
			return ledger.Rounds(round.Rows[:i])[0]
		}
	}
	return round
}

// failing returns the share of checks that fail: of live ones, which confirm, and of stored ones, which cannot.
// Each round is checked against several baselines, drawn from the steady rounds other than itself.
func failing(t *testing.T, job Job, steady, checked []ledger.Round, size int) (live, stored float64) {
	const draws = 2
	random, each := rand.New(rand.NewPCG(uint64(size), 2)), 1/float64(draws*len(checked))
	for i, round := range checked {
		for range draws {
			var chosen []ledger.Round
			for _, step := range random.Perm(len(steady) - 1)[:size] {
				chosen = append(chosen, firstAttempt(steady[(i+1+step)%len(steady)]))
			}
			accepted := new(baseline.File)
			_, err := Record(accepted, chosen, nil, false, gate.DefaultOptions())
			testkit.Must(t, err)
			fails := func(round ledger.Round) bool {
				return job.judgeParts([]Part{{Round: round, Probes: round.Probes()}}, accepted).Verdict == gate.Regression
			}
			if fails(firstAttempt(round)) {
				stored += each
				if fails(round) {
					live += each
				}
			}
		}
	}
	return live, stored
}

// justMet is a TTFT target that 95 in 100 requests of all the rounds meet.
func justMet(rounds []ledger.Round) string {
	var ttfts []float64
	for _, round := range rounds {
		for _, row := range round.Rows {
			ttfts = append(ttfts, row.TTFT.Value)
		}
	}
	return fmt.Sprintf("ttft_target = '%.0fms'", stats.Quantile(stats.Sorted(ttfts), 0.95))
}

func TestFalseAlarmsUnderLoad(t *testing.T) {
	sites, count, sizes := []site{{"rate = 9.2", 0.05}}, 24, []int{1}
	if *allLoads {
		sites, count, sizes = nil, 100, []int{1, 5}
		for _, load := range []string{"rate = 5", "rate = 7.8", "rate = 9.2", "rate = 8.7\narrivals = 'constant'", "concurrency = 8"} {
			sites = append(sites, site{load, 0}, site{load, 0.05})
		}
	}
	for _, s := range sites {
		t.Run(fmt.Sprintf("%s, drift %v", s.load, s.drift), func(t *testing.T) {
			steady := s.rounds(t, 4, count)
			worse := s.rounds(t, 2, count/8)
			slower := s.rounds(t, 3, count/8)
			for _, size := range sizes {
				job := s.job(t, "")
				live, stored := failing(t, job, steady, steady, size)
				halved, _ := failing(t, job, steady, worse, size)
				quarter, _ := failing(t, job, steady, slower, size)
				t.Logf("baseline of %d: false alarms %.1f%% live and %.1f%% stored; caught: half the slots %.0f%%, three quarters %.0f%%", size, 100*live, 100*stored, 100*halved, 100*quarter)
				if live > 0.03 || stored > job.Settings.Gate.Alpha || halved < 0.9 {
					t.Error("false alarms must stay within 3% live and within alpha stored, and half the slots be caught 9 times in 10")
				}
			}
			if !*allLoads {
				return
			}
			live, stored := failing(t, s.job(t, justMet(steady)), steady, steady, sizes[len(sizes)-1])
			t.Logf("with a target that is only just met: %.1f%% live and %.1f%% stored", 100*live, 100*stored)
		})
	}
}
