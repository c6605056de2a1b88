package check

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const stopsEarly = "[gate]\nmin_runs = 12\n[[probe]]\nname = 'a'\nprompt = 'one'\n"

func TestEveryWayToLoseAThirdOfTheRequestsFails(t *testing.T) {
	for name, lose := range map[string]func(http.ResponseWriter){
		"529":                   func(w http.ResponseWriter) { w.WriteHeader(529) },
		"an overloaded 429":     func(w http.ResponseWriter) { http.Error(w, "Overloaded", http.StatusTooManyRequests) },
		"an overloaded stream":  func(w http.ResponseWriter) { fmt.Fprint(w, "data: {\"error\":{\"type\":\"overloaded_error\"}}\n\n") },
		"dropped after reading": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			withTeam(t, stopsEarly, func(t *testing.T, tm *team) {
				tm.before = func(sent int, w http.ResponseWriter, r *http.Request) bool {
					if sent%3 == 0 {
						_, _ = io.Copy(io.Discard, r.Body)
						lose(w)
					}
					return sent%3 == 0
				}
				if got := tm.expect(tm.job, exit.Failed).Probes[0]; got.Reason != gate.ReasonErrors {
					t.Errorf("it fails for %q: %s", got.Reason, got.Cause)
				}
			})
		})
	}
}

func TestASlowColdRunIsNamedAndFailsNothing(t *testing.T) {
	withTeam(t, stopsEarly, func(t *testing.T, tm *team) {
		saved, err := tm.accepted.Bytes()
		testkit.Must(t, err)
		tm.accepted, err = baseline.Parse(saved)
		testkit.Must(t, err)
		for delay, named := range map[time.Duration]bool{200 * time.Millisecond: false, 10 * time.Second: true} {
			tm.script(usual)
			tm.before = func(sent int, _ http.ResponseWriter, _ *http.Request) bool {
				if sent == 1 {
					time.Sleep(delay)
				}
				return false
			}
			notes := tm.expect(tm.job, exit.OK).Probes[0].Notes
			if slices.ContainsFunc(notes, func(note finding.Sentence) bool { _, is := note.Finding.(finding.ColdRun); return is }) != named {
				t.Errorf("a cold run that is %s later has the notes %q", delay, finding.Words(notes))
			}
		}
	})
}

func TestACheckSendsEveryPromptBeforeItStops(t *testing.T) {
	withTeam(t, stopsEarly, func(t *testing.T, tm *team) {
		tm.files = map[string]string{"p.jsonl": strings.Repeat("\"short\"\n", 12) + strings.Repeat(fmt.Sprintf("%q\n", strings.Repeat("long ", 300)), 48)}
		tm.edit("[gate]\nruns = 60\nmin_runs = 12\n[[probe]]\nname = 'file'\nprompts_file = 'p.jsonl'")
		rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
		testkit.Must(t, err)
		testkit.Must(t, tm.accepted.Add(rounds[0].Tag, "file", rounds[0].Probe("file").Current))
		tm.before = func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			if r.ContentLength > 1000 {
				time.Sleep(time.Second)
			}
			return false
		}
		tm.expect(tm.job, exit.Failed)
	})
}

// vllmResult is one line of `vllm bench serve --append-result`, in which each request waits as long for a slot as queue says.
func vllmResult(t *testing.T, day int, rate, ttft, queue float64) string {
	result := map[string]any{
		"date": fmt.Sprintf("202612%02d-03%02.0f00", day, rate), "backend": "vllm", "model_id": "m", "request_rate": rate, "max_concurrency": 4,
	}
	var ttfts, queues []float64
	for i := range 100 {
		ttfts, queues = append(ttfts, ttft*(1+float64((i+day)*day%11)/100)), append(queues, queue)
	}
	result["ttfts"], result["queue_times"], result["num_prompts"], result["completed"] = ttfts, queues, 100, 100
	line, err := json.Marshal(result)
	testkit.Must(t, err)
	return string(line) + "\n"
}

func TestEveryLoadOfAFileIsJudgedWithItsQueue(t *testing.T) {
	tm := readingTeam(t, nil, testkit.TempFile(t, "old.json", vllmResult(t, 1, 5, 0.2, 0)+vllmResult(t, 1, 10, 0.21, 0)))
	rounds, err := tm.job.Rounds(t.Context(), tm.accepted)
	testkit.Must(t, err)
	for _, round := range rounds {
		name := round.Probes()[0]
		testkit.Must(t, tm.accepted.Add(round.Tag, name, round.Probe(name).Current))
	}
	check := func(code exit.Code, ttft, queue float64) gate.ProbeResult {
		tm.job.Ledgers = []string{testkit.TempFile(t, "new.json", vllmResult(t, 2, 5, ttft, queue)+vllmResult(t, 2, 10, 0.21, 0))}
		return tm.expect(tm.job, code).Probes[0]
	}
	check(exit.OK, 0.2, 0)
	check(exit.Failed, 0.6, 0)
	evidence, _ := check(exit.Failed, 0.2, 0.4).Evidence.Finding.(finding.ServerTimes)
	if !evidence.Explain || evidence.Stages[0].Name != "client_queue" {
		t.Errorf("the evidence is %+v", evidence)
	}
}
