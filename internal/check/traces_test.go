package check

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const (
	oneProbe      = "[[probe]]\nname = 'a'\nprompt = 'one'\n"
	rerankOwned   = "[budget]\ntarget = '2s'\n[[budget.stage]]\nname = 'rerank'\nallowance = '60ms'\nowner = 'relevance'\nspans = ['score *']\n"
	limitOnRerank = "[[limit]]\nmetric = 'stage.rerank'\nmax = '60ms'\n"
)

// A span is a part of a request. It takes so long, and reaches the job's file of traces so much later.
type span struct {
	name       string
	took, late time.Duration
}

// traces has each request first spend its time in the spans that its number gives.
func (tm *team) traces(spansOf func(request int) []span) {
	path := filepath.Join(tm.t.TempDir(), "traces.jsonl")
	tm.job.Traces = []string{path}
	var mutex sync.Mutex
	var exported []byte
	tm.before = func(request int, _ http.ResponseWriter, r *http.Request) bool {
		for i, span := range spansOf(request) {
			start := time.Now()
			time.Sleep(span.took)
			line := fmt.Sprintf(`{"traceId":%q,"spanId":"%d","name":%q,"startTimeUnixNano":%d,"endTimeUnixNano":%d}`+"\n",
				strings.Split(r.Header.Get("Traceparent"), "-")[1], i+1, span.name, start.UnixNano(), time.Now().UnixNano())
			time.AfterFunc(span.late, func() {
				mutex.Lock()
				defer mutex.Unlock()
				exported = append(exported, line...)
				if err := os.WriteFile(path, exported, 0o600); err != nil {
					tm.t.Error(err)
				}
			})
		}
		return false
	}
}

// reranks gives each request one span, which comes 5 s later, as from an SDK.
func (tm *team) reranks(name string, took time.Duration) {
	tm.traces(func(int) []span { return []span{{name, took, 5 * time.Second}} })
}

func TestAStageFromTracesIsRecordedAndNamedWithItsOwner(t *testing.T) {
	withTeam(t, oneProbe+rerankOwned, func(t *testing.T, tm *team) {
		tm.reranks("score a secret question", 20*time.Millisecond)
		tm.accepted = new(baseline.File)
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		_, err = Record(tm.accepted, rounds, nil, false, gate.DefaultOptions())
		testkit.Must(t, err)

		tm.reranks("score a secret question", 320*time.Millisecond)
		live, stored := tm.keeping()
		stored.Traces = nil // The ledger has the stages.
		want := finding.StageGrew{Stage: finding.Stage{Name: "rerank", Change: finding.Change{Before: 20, Now: 320}}, Owner: "relevance"}
		for _, job := range []Job{live, stored} {
			if got := tm.expect(job, exit.Failed).Probes[0].Evidence.Finding; got != want {
				t.Errorf("the evidence is %v", got)
			}
		}
		if strings.Contains(testkit.ReadFile(t, live.Out), "secret") {
			t.Error("the ledger has a span's name")
		}
	})
}

func TestALimitOnAStageFailsWhereTheWaitAloneWouldPass(t *testing.T) {
	withTeam(t, "[gate]\ntolerance = 0.9\n"+oneProbe+limitOnRerank, func(t *testing.T, tm *team) {
		tm.reranks("Rerank", 50*time.Millisecond)
		tm.expect(tm.job, exit.OK)
		tm.reranks("Rerank", 70*time.Millisecond)
		if outcome := tm.expect(tm.job, exit.Failed); outcome.Probes[0].Verdict != gate.Pass || *outcome.Limits[0].Figure != 70 {
			t.Errorf("got %+v", outcome.Report)
		}
		tm.reranks("another", time.Millisecond)
		tm.expect(tm.job, exit.Inconclusive)
	})
}

func TestALimitOnAStageAccountsForEveryRequest(t *testing.T) {
	gateway := span{name: "gateway", took: time.Millisecond}
	quick, slow := span{name: "rerank", took: 10 * time.Millisecond}, span{name: "rerank", took: 70 * time.Millisecond}
	for name, c := range map[string]struct {
		usual, everyFourth []span
		want               exit.Code
	}{
		"too few to show in the first runs": {[]span{quick}, []span{slow}, exit.Failed},
		"some traces never come":            {[]span{quick}, nil, exit.Inconclusive},
		"some requests skip the stage":      {[]span{gateway, quick}, []span{gateway}, exit.OK},
		"one service exports later":         {[]span{gateway, quick}, []span{gateway, {"rerank", slow.took, 7 * time.Second}}, exit.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			withTeam(t, "[gate]\ntolerance = 0.9\n"+oneProbe+limitOnRerank, func(t *testing.T, tm *team) {
				tm.traces(func(request int) []span {
					if request%4 == 0 {
						return c.everyFourth
					}
					return c.usual
				})
				live, stored := tm.keeping()
				stored.Traces = nil // The ledger has the stages.
				for _, job := range []Job{live, stored} {
					if held := tm.expect(job, c.want).Limits[0]; held.N+held.Untimed != 30 || c.want == exit.Failed && held.Over < 7 {
						t.Errorf("got %+v", held)
					}
				}
			})
		})
	}
}

func TestTracesThatGiveNothingAreRefused(t *testing.T) {
	withTeam(t, oneProbe, func(t *testing.T, tm *team) {
		tm.job.Traces = []string{filepath.Join(t.TempDir(), "other.jsonl")}
		testkit.WriteFile(t, tm.job.Traces[0], `{"traceId":"ff","spanId":"1","name":"rerank","startTimeUnixNano":1,"endTimeUnixNano":2}`)
		_, err := tm.job.Check(t.Context(), tm.accepted)
		testkit.WantError(t, err, "it names none")

		tm.edit(oneProbe + rerankOwned)
		live, stored := tm.keeping()
		for _, job := range []Job{live, stored} {
			_, err = job.Check(t.Context(), tm.accepted)
			testkit.WantError(t, err, "no request has its trace there")
		}
	})
}
