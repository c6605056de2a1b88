package probe

import (
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func realRound(t *testing.T, url, protocol string, runs int, probes ...suite.Probe) []ledger.Row {
	t.Helper()
	client := loopbackClient(t, suite.Endpoint{URL: url, Protocol: protocol, Model: "tiny"})
	rows, err := collect(t.Context(), Plan{
		RoundID: url, Runs: runs, Probes: probes, Head: client,
		Explain: func(row ledger.Row, why string) { t.Errorf("%s, %s: %s", protocol, row.Probe, why) },
	})
	if err != nil || t.Failed() {
		t.Fatal(err)
	}
	return rows
}

func medianStage(t *testing.T, rows []ledger.Row, probe, stage string) float64 {
	t.Helper()
	var values []float64
	for _, row := range rows {
		if value, reported := row.Stages[stage]; reported && row.Probe == probe && !row.Cold {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		t.Fatalf("%s has no %s time", probe, stage)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

var shortQuestion = suite.Probe{Name: "short-question", Prompt: "What is a hash table?", MaxTokens: 16}

func TestRealOllamaShowsWhereTheWaitWent(t *testing.T) {
	server := testkit.Serve(t, "ollama", 4, "tiny")
	probes := documentedSuites(t, "measures.md")[0].Probes
	rows := realRound(t, server.URL, "ollama", 5, probes...)
	stage := func(probe, name string) float64 { return medianStage(t, rows, probe, name) }
	for _, probe := range probes {
		t.Logf("%-16s load %7.1f  queue %5.1f  prefill %7.1f  generation %6.1f ms", probe.Name, stage(probe.Name, ledger.StageLoad),
			stage(probe.Name, ledger.StageQueue), stage(probe.Name, ledger.StagePrefill), stage(probe.Name, ledger.StageGeneration))
	}
	if stage("cached-document", ledger.StagePrefill) > stage("long-document", ledger.StagePrefill)/10 {
		t.Error("the cached prefill is not far below the uncached")
	}
	if stage("cold-start", ledger.StageLoad) < 3*stage("short-question", ledger.StageLoad) {
		t.Error("the cold start did not load the model")
	}
}

func TestRealOllamaWithOtherWeightsIsAReroute(t *testing.T) {
	rounds := func(layers int) (native, compatible gate.Round) {
		server := testkit.Serve(t, "ollama", layers, "tiny")
		defer server.Stop()
		round := func(protocol string) gate.Round {
			return ledger.Rounds(realRound(t, server.URL, protocol, gate.MinRuns, shortQuestion))[0].Gate(shortQuestion.Name, "")
		}
		return round("ollama"), round("openai")
	}
	native, compatible := rounds(4)
	again, _ := rounds(4)
	otherNative, otherCompatible := rounds(8)
	for _, c := range []struct {
		name          string
		before, after gate.Round
		wantReroute   bool
	}{
		{"the same weights", native, again, false},
		{"other weights", native, otherNative, true},
		{"other weights behind /v1", compatible, otherCompatible, true},
	} {
		result := gate.Compare([]gate.Probe{{Name: "p", Baseline: []gate.Round{c.before}, Current: c.after}}, gate.DefaultOptions())
		if (result.Verdict == gate.Reroute) != c.wantReroute {
			t.Errorf("%s: the verdict is %s", c.name, result.Verdict)
		}
	}
}

func TestRealServersSpeakTheCompatibleProtocols(t *testing.T) {
	for _, kind := range []string{"llama", "ollama"} {
		t.Run(kind, func(t *testing.T) {
			server := testkit.Serve(t, kind, 4, "tiny")
			probe := shortQuestion
			probe.System = "Be brief."
			for _, protocol := range []string{"openai", "responses", "anthropic"} {
				var row ledger.Row
				for _, row = range realRound(t, server.URL, protocol, gate.MinRuns, probe) {
					checkRow(t, row, `{"served_model":"tiny","output_tokens":16,"tokens_estimated":false}`)
				}
				t.Logf("%s: TTFT %.1f ms, %d chunks, %d tokens in, %d cached, reused %v, digest %.12q, stages %v", protocol, row.TTFT.Value,
					len(row.Chunks), row.InputTokens.Value, row.CachedTokens.Value, row.ConnReused.Value, row.ModelDigest, row.Stages)
				realRound(t, server.URL, protocol, 1, suite.Probe{Name: "reused", Prompt: "Hello", MaxTokens: 4, Cache: suite.CacheReuse})
			}
		})
	}
}

func TestRealServersAsCustomEndpoints(t *testing.T) {
	for kind, endpoint := range map[string]suite.Endpoint{
		"llama": {
			URL: "/completion", Body: `{"prompt": "{{cache_prefix}}{{prompt}}", "n_predict": {{max_tokens}}, "temperature": 0, "stream": true}`,
			ContentPath: "content", EndPath: "stop", ModelPath: "model", InputTokensPath: "tokens_evaluated", OutputTokensPath: "tokens_predicted",
		},
		"ollama": {
			URL: "/api/generate", Body: `{"model": "tiny", "prompt": "{{prompt}}", "options": {"num_predict": {{max_tokens}}, "temperature": 0}}`,
			ContentPath: "response", EndPath: "done", ModelPath: "model", InputTokensPath: "prompt_eval_count", OutputTokensPath: "eval_count",
		},
	} {
		t.Run(kind, func(t *testing.T) {
			endpoint.URL = testkit.Serve(t, kind, 4, "tiny").URL + endpoint.URL
			row := mustSend(t, loopbackClient(t, endpoint), shortQuestion)
			checkRow(t, row, `{"served_model":"tiny","output_tokens":16,"tokens_estimated":false}`)
		})
	}
}
