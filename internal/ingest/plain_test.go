package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// plainLedger writes rows from words: "a1" is a good run 1 at tag a, "x2" a bare failed
// run 2, "r2" a bare 429, and "a1/p" has the prompt hash p.
func plainLedger(words string) string {
	var out strings.Builder
	for i, word := range strings.Fields(words) {
		word, prompt, _ := strings.Cut(word, "/")
		switch tag, run := word[:1], word[1:]; tag {
		case "x":
			fmt.Fprintf(&out, `{"run":%s,"ok":false,"status":500}`, run)
		case "r":
			fmt.Fprintf(&out, `{"run":%s,"ok":false,"status":429}`, run)
		default:
			fmt.Fprintf(&out, `{"run":%s,"ok":true,"tag":%q,"model":"m-%s","ttft_ms":%d,"prompt_sha":%q}`, run, tag, tag, 100+i, prompt)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func outline(rounds []ledger.Round) string {
	var parts []string
	for _, round := range rounds {
		part := round.Tag + ":"
		for _, row := range round.Rows {
			part += fmt.Sprint(row.Run)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestPlainRowsFindTheirRounds(t *testing.T) {
	for words, want := range map[string]string{
		"a0 a1 a2 a0 a1":       "a:012 a:01",
		"a1 a2 a3 a1 a2":       "a:123 a:12",
		"a0 a2 a1 a3":          "a:0213",
		"a0 b0 a1 b1 a0":       "a:01 b:01 a:0",
		"x0 x1 a2":             "a:012",
		"a0 x1 a2 x3 x0 b1 x2": "a:0123 b:012",
		"a0 a1 x0 x1 b0 b1":    "a:01 a:01 b:01",
		"x0 x1 a0 a1":          "a:01 a:01",
		"a0 a1 x0 x1":          "a:01 a:01",
		"a0 a2 x1 a3":          "a:0213",
		"a0 r1 r1 a1 a2":       "a:01112",
		"a0 a1 r0 b0 b1":       "a:01 b:001",
		"x0 x1":                "local:01",
	} {
		rows := mustScan(t, plainLedger(words))
		if got := outline(ledger.Rounds(rows)); got != want {
			t.Errorf("%s: rounds %q, want %q", words, got, want)
		}
		for _, row := range rows {
			if row.Probe != ledger.DefaultProbe || row.Cold != (row.Run == 0) || row.Tag != ledger.DefaultTag && row.Model != "m-"+row.Tag {
				t.Errorf("%s: row %+v", words, row)
			}
			if row.OK == (row.ServedModel == "") {
				t.Errorf("%s: run %d has the served model %q", words, row.Run, row.ServedModel)
			}
		}
	}
}

func TestNamedProbesShareAPlainRound(t *testing.T) {
	var text strings.Builder
	for _, probe := range []string{"short", "default-chat", "short", "default-chat"} {
		for run := range 2 {
			fmt.Fprintf(&text, `{"run":%d,"ok":true,"probe":%q,"ttft_ms":5}`+"\n", run, probe)
		}
	}
	if got := outline(ledger.Rounds(mustScan(t, text.String()))); got != "local:0101 local:0101" {
		t.Errorf("rounds %q", got)
	}
}

func TestPromptsAreNotPooled(t *testing.T) {
	rows, warnings, err := scanText(plainLedger("a0/p a1/p x0 a1/q b0/q"))
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "`default-q`") {
		t.Fatalf("warnings %q, error %v", warnings, err)
	}
	var probes []string
	for _, row := range rows {
		probes = append(probes, row.Probe)
	}
	if got := strings.Join(probes, " "); got != "default default default-q default-q default" {
		t.Errorf("probes %q", got)
	}
	if got := outline(ledger.Rounds(rows)); got != "a:01 a:01 b:0" {
		t.Errorf("rounds %q", got)
	}
}

func TestPlainRoundIDs(t *testing.T) {
	text := plainLedger("a0 a1 a2")
	id := mustScan(t, text)[0].Round
	if got := mustScan(t, text+plainLedger("b0 b1 a0"))[0].Round; got != id {
		t.Errorf("appending changed the ID from %s to %s", id, got)
	}
	if got := mustScan(t, strings.Replace(text, "102", "103", 1))[0].Round; got == id {
		t.Errorf("other figures have the same ID %s", id)
	}
	rows, err := Read([]string{testkit.TempFile(t, "l.jsonl", text+text), testkit.TempFile(t, "l.jsonl", text)}, nil)
	if got := outline(ledger.Rounds(rows)); err != nil || got != "a:012 a:012 a:012" || rows[0].Round != id {
		t.Errorf("equal rounds: %q, %v", got, err)
	}
}

func TestALongPlainRoundStaysOneAndInOrder(t *testing.T) {
	var words strings.Builder
	for run := range 3 * maxHeld {
		fmt.Fprintf(&words, "%c%d ", "xa"[min(run/(maxHeld/2), 1)], run)
	}
	rounds := ledger.Rounds(mustScan(t, plainLedger(words.String())))
	if len(rounds) != 1 || len(rounds[0].Rows) != 3*maxHeld {
		t.Fatalf("%d rounds", len(rounds))
	}
	for i, row := range rounds[0].Rows {
		if row.Run != i {
			t.Fatalf("row %d is run %d", i, row.Run)
		}
	}
}
