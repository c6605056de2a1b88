package probe

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestRecordedStreamsOverHTTP(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, recording := range testkit.Recordings(t) {
		body := strings.Join(recording.Events, "")
		for way, parts := range map[string][]string{"whole": {body}, "by event": recording.Events, "split": splitAtRandom(body, random)} {
			inBubble(t, recording.File+"/"+way, func(t *testing.T) {
				writes := make([]write, len(parts))
				for i, part := range parts {
					writes[i] = write{time.Duration(i) * ms, part}
				}
				row, failure := clientFor(t, suite.Endpoint{Protocol: recording.Protocol}, script(writes...)).Send(t.Context(), question)
				checkOutcome(t, recording, row, failure)
				checkUsage(t, recording, row)
				if way == "by event" && row.OK && row.TTFT.Value != float64(*recording.FirstContentEvent) {
					t.Errorf("TTFT is %v ms, want %d", row.TTFT.Value, *recording.FirstContentEvent)
				}
			})
		}
	}
}

func splitAtRandom(body string, random *rand.Rand) (parts []string) {
	for body != "" {
		size := min(len(body), 1+random.IntN(1<<random.IntN(10)))
		parts, body = append(parts, body[:size]), body[size:]
	}
	return parts
}

func checkOutcome(t *testing.T, recording testkit.Recording, row ledger.Row, failure *Failure) {
	t.Helper()
	if row.ServedModel != recording.ServedModel {
		t.Errorf("the served model is %q, want %q", row.ServedModel, recording.ServedModel)
	}
	switch {
	case !recording.OK:
		checkRow(t, row, `{"ok":false,"error":"stream"}`)
	case recording.ContentEvents == 0:
		checkRow(t, row, `{"ok":false,"error":"empty"}`)
		checkText(t, failure.String(), "hidden reasoning used up max_tokens")
	case !row.OK || len(row.Chunks) != recording.ContentEvents:
		t.Errorf("got %d chunks and %v, want %d", len(row.Chunks), failure, recording.ContentEvents)
	}
}

var cachedApart = regexp.MustCompile(`"(cache_read_input_tokens|cache_creation_input_tokens|cacheReadInputTokens|cacheWriteInputTokens)": ?(\d+)`)

func checkUsage(t *testing.T, recording testkit.Recording, row ledger.Row) {
	t.Helper()
	if recording.InputTokens == nil {
		if row.TokensEstimated != row.OK {
			t.Errorf("tokens_estimated is %v with no usage", row.TokensEstimated)
		}
		return
	}
	cached := map[string]int{}
	for _, match := range cachedApart.FindAllStringSubmatch(strings.Join(recording.Events, ""), -1) {
		cached[match[1]], _ = strconv.Atoi(match[2])
	}
	input := *recording.InputTokens
	for _, count := range cached {
		input += count
	}
	if row.InputTokens != ledger.Some(input) || row.OutputTokens != ledger.Some(*recording.OutputTokens) || row.TokensEstimated {
		t.Errorf("got %v and %v tokens, want %d and %d", row.InputTokens, row.OutputTokens, input, *recording.OutputTokens)
	}
}
