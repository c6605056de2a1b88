package action

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

// TestAYearOnTheBranch runs the Action on 365 nights of ten probes, and stores each of its commits with Git.
func TestAYearOnTheBranch(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || os.Getenv("TOKENLAG_E2E") == "" {
		t.Skip("it takes minutes: set TOKENLAG_E2E=1, with git on PATH")
	}
	nights := fakeround.Nights{Drift: 0.1, Probes: strings.Fields("a b c d e f g h i j"), Script: func(night int, r *fakeround.Round) {
		r.Like.Tag, r.Like.ServedModel, r.TTFT = hostedTag, "a-hosted-model-2026-01-01", r.TTFT+float64(night/200*150)
		r.Like.PromptSHA, r.Like.RequestSHA, r.Like.MaxTokens = "9c1d0a7be2f4", "51be0c77a3d9", 64
		r.Like.Control, r.Like.OutputTokens = ledger.Some(40.25), ledger.Some(64)
	}}
	w, repository := newWorkflow(t), t.TempDir()
	git := func(args ...string) {
		args = append([]string{"-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)
		if output, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	git("init")
	for night := 1; night <= 365; night++ {
		rows := filepath.Join(t.TempDir(), "rows.jsonl")
		sent := nights.Night(night)
		for i := range sent {
			sent[i].FirstText = sent[i].TTFT
		}
		testkit.Must(t, fakeround.Append(rows, sent))
		if night <= 5 {
			w.step(with{"mode": "record", "ledger": rows})
		}
		w.onMain("push")
		w.step(with{"history-branch": historyBranch, "ledger": rows})
		for path, content := range w.api.Files(historyBranch) {
			testkit.WriteFile(t, filepath.Join(repository, path), content)
		}
		git("add", ".")
		git("commit", "-m", fmt.Sprint("Night ", night))
	}
	loose := megabytesIn(t, filepath.Join(repository, ".git"))
	git("gc")
	packed := megabytesIn(t, filepath.Join(repository, ".git"))
	files := megabytesIn(t, repository) - packed
	t.Logf("the files take %.1f MB, and all commits %.1f MB packed (%.1f MB before packing)", files, packed, loose)
	if len(w.kept()) != 3650 || files+packed > 20 {
		t.Errorf("want 3650 rounds in under 20 MB, and there are %d", len(w.kept()))
	}
}

func megabytesIn(t *testing.T, folder string) (size float64) {
	testkit.Must(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += float64(info.Size()) / 1e6
		}
		return err
	}))
	return size
}
