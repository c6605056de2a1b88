package wire

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// fitting decodes a stream with the mould and without, holds the answers to be the same, and counts the events that fitted.
func fitting(t *testing.T, events []string) (fitted int) {
	t.Helper()
	api := newAPI(t, suite.Endpoint{})
	moulded, parsed := api.NewDecoder(""), api.NewDecoder("")
	for i, text := range events {
		data := strings.TrimSpace(strings.TrimPrefix(text, "data:"))
		if _, fits := moulded.mould.fit(event{data: []byte(data)}); fits {
			fitted++
		}
		parsed.mould = mould{}
		moulded.Feed([]byte(text), time.Duration(i))
		parsed.Feed([]byte(text), time.Duration(i))
	}
	if diff := cmp.Diff(parsed.Answer, moulded.Answer, cmpopts.IgnoreUnexported(Answer{})); diff != "" {
		t.Fatalf("the mould changed the answer:\n%s", diff)
	}
	return fitted
}

// Each shape has a % where its events differ.
var mouldShapes = map[string]bool{
	`{"model":"m","choices":[{"index":0,"delta":{"content":"%"}}],"usage":null}`:            true,
	`{ "choices" : [ { "delta" : { "role":"assistant", "content" : "%" } } ] }`:             true,
	`{"choices":[{"delta":{"content":"%"}}],"obfuscation":"%"}`:                             true,
	`{"choices":[{"delta":{"content":"","reasoning_content":"%","tool_calls":null}}]}`:      true,
	`{"choices":[{"delta":{"reasoning":"%","reasoning_content":"same"}}]}`:                  false,
	`{"choices":[{"delta":{"content":"%","reasoning":"more"}}]}`:                            false,
	`{"choices":[{"delta":{"content":"%","tool_calls":[{"function":{"arguments":"x"}}]}}]}`: false,
	`{"choices":[{"delta":{"reasoning":"%","reasoning_details":[{"text":"abc"}]}}]}`:        false,
	`{"choices":[{"index":0,"delta":{"content":"%"}},{"index":0,"delta":{"content":"b"}}]}`: false,
	`{"choices":[{"delta":{"content":"a"}}],"model":"%"}`:                                   false,
}

func TestOnlyEventsThatDifferInTheirTextFitTheMould(t *testing.T) {
	for shape, fits := range mouldShapes {
		var events []string
		for _, text := range []string{"<th", "ink>", "so", "</think>", " Grüße"} {
			events = append(events, strings.ReplaceAll(shape, "%", text))
		}
		if got := fitting(t, sse(events...)); (got == len(events)-1) != fits {
			t.Errorf("%s: %d events fitted", shape, got)
		}
	}
}

func FuzzMould(f *testing.F) {
	for shape := range mouldShapes {
		for _, text := range []string{"", "b", `\n`, `\`, "\t", `"`, `"}}],"error":"no","x":[{"y":{"z":"`, "\xff"} {
			f.Add(shape, text)
		}
	}
	f.Fuzz(func(t *testing.T, shape, text string) {
		first, second := strings.ReplaceAll(shape, "%", "a"), strings.ReplaceAll(shape, "%", text)
		fitting(t, slices.Concat(sse(first, second, first), []string{"event: error\n"}, sse(first)))
	})
}

func TestTheMouldChangesNoRecordedAnswer(t *testing.T) {
	var fitted, chunks int
	for _, recording := range testkit.Recordings(t) {
		if recording.Protocol == "openai" {
			fitted, chunks = fitted+fitting(t, recording.Events), chunks+recording.ContentEvents
		}
	}
	t.Logf("%d of %d chunks fitted", fitted, chunks)
}
