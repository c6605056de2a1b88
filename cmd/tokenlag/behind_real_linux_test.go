package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// These tests gate real programs from npm behind [upstream]. docs/evidence.md has their figures.

var (
	repeats = flag.Int("checks", 1, "how often the tests of real apps check each change; the unchanged one is checked five times as often")
	atOnce  = flag.Int("at-once", 4, "how many of those checks run at once")
)

// An edit is a pull request: pairs of old and new text in one file, and the reason for which it must fail, if it must.
type edit struct {
	name     string
	replaced []string
	reason   gate.Reason
}

const (
	retrieval = "  const reviews = await searchReviews(20);\n"
	title     = `generateText({ model, prompt: "Give this chat a title." });` + "\n"
	imports   = "import { convertToModelMessages"
	andTitles = imports + ", generateText"
)

var slowerRetrieval = edit{
	"retrieval", []string{retrieval, retrieval + "await new Promise((done) => setTimeout(done, 20));\n"}, gate.ReasonOwnTime,
}

func TestChangesToARealAISDKApp(t *testing.T) {
	app := newRealApp(t, "examples/app", "server.js")
	for _, e := range []edit{
		{"unchanged", nil, ""},
		slowerRetrieval,
		{"title before", []string{retrieval, retrieval + "await " + title, imports, andTitles}, gate.ReasonModelCall},
		{"title beside", []string{retrieval, retrieval + title, imports, andTitles}, ""},
		{"prompt twice as long", []string{"searchReviews(20)", "searchReviews(100)"}, gate.ReasonLonger},
		{"clock", []string{"system: instructions", "system: new Date().toISOString() + instructions"}, gate.ReasonCache},
		{"awaited stream", []string{"  answer.pipe", "  await answer.text;\n  answer.pipe"}, gate.ReasonBuffering},
		{"hang-up", []string{"abortSignal: reader.signal,", ""}, gate.ReasonHangUp},
	} {
		t.Run(e.name, func(t *testing.T) { app.check(t, e, "", 0) })
	}
}

func TestTwentyMillisecondsShowThroughTheRelay(t *testing.T) {
	app := newRealApp(t, "examples/app", "server.js")
	model := upstream.New(upstream.Config{TTFT: 300 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 30, Jitter: 0.5, Seed: 1})
	t.Setenv("OPENAI_API_KEY", "made-up")
	app.check(t, slowerRetrieval, fmt.Sprintf("url = %q\n", testkit.OnLoopback(t.Cleanup)(model)+"/v1"), 0.1)
}

func TestChangesToARealGateway(t *testing.T) {
	app := newRealApp(t, "cmd/tokenlag/testdata/portkey", "start.js")
	for _, e := range []edit{
		{"unchanged", nil, ""},
		{"slower hook", []string{"const hookMillis = 0", "const hookMillis = 20"}, gate.ReasonOwnTime},
	} {
		t.Run(e.name, func(t *testing.T) { app.check(t, e, "", 0) })
	}
}

// A realApp is a folder of the repository, whose packages are installed once in a folder above all its checkouts.
type realApp struct{ source, file, root string }

func newRealApp(t *testing.T, folder, file string) realApp {
	if os.Getenv("TOKENLAG_E2E") == "" {
		t.Skip("needs TOKENLAG_E2E=1, since it installs packages from npm")
	}
	app := realApp{testkit.InRepository(folder), file, t.TempDir()}
	testkit.WriteFile(t, filepath.Join(app.root, "package.json"), testkit.ReadFile(t, filepath.Join(app.source, "package.json")))
	install := exec.CommandContext(t.Context(), "npm", "install", "--ignore-scripts", "--no-audit", "--prefer-offline")
	install.Dir = app.root
	if log, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	return app
}

// check judges an edit many times. A change must get its verdict and reason in all but a share of them, and no change in 49 of 50.
func (a realApp) check(t *testing.T, e edit, upstreamKeys string, mayMiss float64) {
	checks := *repeats
	if e.replaced == nil {
		checks, mayMiss = 5*checks, 0.02
	}
	repo := a.checkout(t, e, upstreamKeys)
	seconds, results := make([]float64, checks), make([]realResult, checks)
	slots := make(chan struct{}, *atOnce)
	var running sync.WaitGroup
	for i := range checks {
		slots <- struct{}{}
		running.Go(func() {
			began := time.Now()
			results[i] = runRealCheck(repo)
			seconds[i] = time.Since(began).Seconds()
			<-slots
		})
	}
	running.Wait()
	missed := 0
	for i, result := range results {
		t.Logf("%.0f s, %+v %s", seconds[i], result.Probes, result.Headline)
		if !result.fits(e.reason) {
			missed++
		}
	}
	sorted := stats.Sorted(seconds)
	t.Logf("%d of %d right, in %.0f s at the median and %.0f s at most", checks-missed, checks, stats.Median(sorted), sorted[checks-1])
	if float64(missed) > mayMiss*float64(checks) {
		t.Errorf("%d of %d checks got another verdict or reason", missed, checks)
	}
}

func (a realApp) checkout(t *testing.T, e edit, upstreamKeys string) servedRepo {
	dir, err := os.MkdirTemp(a.root, "head")
	testkit.Must(t, err)
	repo := servedRepo{t, dir, a.root}
	files, err := os.ReadDir(a.source)
	testkit.Must(t, err)
	prepared := strings.NewReplacer("build = ", "# build = ", "[upstream]\n", "[upstream]\n"+upstreamKeys)
	for _, file := range files {
		if !file.IsDir() {
			repo.write(file.Name(), prepared.Replace(testkit.ReadFile(t, filepath.Join(a.source, file.Name()))))
		}
	}
	repo.git("init", "-q", "-b", "main")
	repo.commit()
	before := testkit.ReadFile(t, filepath.Join(dir, a.file))
	after := strings.NewReplacer(e.replaced...).Replace(before)
	if (after == before) != (e.replaced == nil) {
		t.Fatalf("%s does not hold the text to replace", a.file)
	}
	repo.write(a.file, after)
	return repo
}

type realResult struct {
	code     exit.Code
	Headline string
	Probes   []struct {
		Reason gate.Reason
		Where  gate.Where
		Runs   int
	}
}

func runRealCheck(repo servedRepo) (result realResult) {
	command := repo.command("tokenlag", "check", "--against-ref", "HEAD", "--format", "json")
	var progress strings.Builder
	command.Stderr = &progress
	output, _ := command.Output()
	result.code = exit.Code(command.ProcessState.ExitCode())
	if err := json.Unmarshal(output, &result); err != nil {
		result.Headline = progress.String()
	}
	return result
}

func (r realResult) fits(reason gate.Reason) bool {
	if reason == "" {
		return r.code == exit.OK
	}
	return r.code == exit.Failed && r.Probes[0].Reason == reason && r.Probes[0].Where == gate.InApp
}
