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

// reranks has each request first spend so long in a span, which reaches the job's file of traces 5 s later, as from an SDK.
func (tm *team) reranks(span string, delay time.Duration) {
	path := filepath.Join(tm.t.TempDir(), "traces.jsonl")
	tm.job.Traces = []string{path}
	var mutex sync.Mutex
	var exported []byte
	tm.before = func(_ int, _ http.ResponseWriter, r *http.Request) bool {
		start := time.Now()
		time.Sleep(delay)
		line := fmt.Sprintf(`{"traceId":%q,"spanId":"1","name":%q,"startTimeUnixNano":%d,"endTimeUnixNano":%d}`+"\n",
			strings.Split(r.Header.Get("Traceparent"), "-")[1], span, start.UnixNano(), time.Now().UnixNano())
		time.AfterFunc(5*time.Second, func() {
			mutex.Lock()
			defer mutex.Unlock()
			exported = append(exported, line...)
			if err := os.WriteFile(path, exported, 0o600); err != nil {
				tm.t.Error(err)
			}
		})
		return false
	}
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
