package ledger

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/gate"
)

func TestSkimmingGivesTheSameSamples(t *testing.T) {
	const (
		head  = `{"v":1,"round":"r","run":1,"ok":true,"ttft_ms":100,`
		whole = head + `"last_token_ms":140,"total_ms":141,"gap_mean_ms":20,"gap_max_ms":30,"chunks_ms":[100,130,140],"output_tokens":6}`
	)
	path := filepath.Join(t.TempDir(), "rows.jsonl")
	lines := []string{
		whole,
		head + `"chunks_ms":[100` + strings.Repeat(",130", 50_000) + "]}",
		head + `"chunks_ms":[100,130,140]}`,
		head + `"last_token_ms":140,"gap_mean_ms":null,"gap_max_ms":null,"chunks_ms":[100,130,140]}`,
		strings.TrimSuffix(whole, `140],"output_tokens":6}`) + strings.Replace(whole, `"run":1`, `"run":2`, 1),
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	var scanned, skimmed []gate.Sample
	passedOver := 0
	into := func(samples *[]gate.Sample) func(Row) error {
		return func(row Row) error {
			sample := row.Sample()
			if sample.Bursts = 0; row.Chunks == nil {
				passedOver++
			}
			*samples = append(*samples, sample)
			return nil
		}
	}
	if scanErr, skimErr := ScanAll([]string{path}, nil, into(&scanned)), Skim(path, nil, into(&skimmed)); scanErr != nil || skimErr != nil {
		t.Fatal(scanErr, skimErr)
	}
	if diff := cmp.Diff(scanned, skimmed); diff != "" || len(skimmed) != len(lines) || passedOver != 1 {
		t.Errorf("%d samples, of which %d without chunks\n%s", len(skimmed), passedOver, diff)
	}
}
