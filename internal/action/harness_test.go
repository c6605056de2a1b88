package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

const (
	suiteFile    = suite.DefaultFile
	baselineFile = suite.DefaultBaseline
	hostedTag    = "github-ubuntu"
	apiKey       = "sk_test_0123456789abcdef"
)

type (
	// with holds a step's inputs.
	with   map[string]string
	object = map[string]any
)

// A workflow is a workspace, a fake GitHub and the event that started the run.
type workflow struct {
	*testing.T
	api    *fakegithub.Server
	env    map[string]string
	rounds int

	serve         func(http.Handler) (url string)
	clientOptions []probe.Option

	probeLooksLikeFlag bool
}

func newWorkflow(t *testing.T) *workflow { return workflowServedBy(t, testkit.OnLoopback(t.Cleanup)) }

// timedWorkflow is for a test on a fake clock, whose verdict comes from a timing.
func timedWorkflow(t *testing.T, network *testkit.Network) *workflow {
	network.AsDefault(t)
	w := workflowServedBy(t, func(handler http.Handler) string { return network.Serve(t, handler) })
	w.clientOptions = []probe.Option{probe.WithDialer(network.Dial)}
	return w
}

func workflowServedBy(t *testing.T, serve func(http.Handler) string) *workflow {
	workspace := t.TempDir()
	t.Chdir(workspace)
	api := fakegithub.ServedBy(serve)
	return &workflow{T: t, api: api, serve: serve, env: map[string]string{
		"GITHUB_API_URL": api.URL, "GITHUB_SERVER_URL": api.URL, "GITHUB_REPOSITORY": fakegithub.Repository,
		"GITHUB_WORKSPACE": workspace, "GITHUB_RUN_ID": "4242", "INPUT_GITHUB-TOKEN": fakegithub.Token,
	}}
}

// gated returns a workflow whose default branch has a baseline of three rounds at 200 ms.
func gated(t *testing.T, probes ...string) *workflow {
	w := newWorkflow(t)
	w.probeLooksLikeFlag = slices.ContainsFunc(probes, func(name string) bool { return strings.HasPrefix(name, "--") })
	w.recordBaseline(round{probes: probes})
	w.commit(baselineFile)
	return w
}

func (w *workflow) recordBaseline(r round) {
	w.Helper()
	w.step(with{"mode": "record", "reset": "true", "ledger": w.ledger(r, r, r)}).want(exit.OK, "recorded")
}

// commit puts files of the workspace on the default branch.
func (w *workflow) commit(paths ...string) {
	files := fakegithub.Files{}
	for _, path := range paths {
		files[path] = testkit.ReadFile(w, path)
	}
	w.api.Commit(fakegithub.DefaultBranch, files)
}

// baselineOn returns the baseline of a branch on GitHub.
func (w *workflow) baselineOn(branch string) *baseline.File {
	w.Helper()
	file, err := baseline.Parse([]byte(w.api.Files(branch)[baselineFile]))
	testkit.Must(w, err)
	return file
}

func (w *workflow) on(event, ref string, payload object) {
	path := filepath.Join(w.TempDir(), "event.json")
	encoded, err := json.Marshal(payload)
	testkit.Must(w, err)
	testkit.WriteFile(w, path, string(encoded))
	maps.Copy(w.env, with{
		"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": path, "GITHUB_REF": ref, "GITHUB_SHA": w.api.Branches[fakegithub.DefaultBranch],
	})
}

// onMain starts a run on a fresh checkout of the default branch.
func (w *workflow) onMain(event string) {
	for path, content := range w.api.Files(fakegithub.DefaultBranch) {
		testkit.WriteFile(w, path, content)
	}
	w.on(event, "refs/heads/main", object{})
}

// onPullRequest opens a pull request from a repository and starts its run. The workspace holds its files.
func (w *workflow) onPullRequest(event, from string, labels ...string) *fakegithub.Issue {
	pull := w.api.AddIssue(fakegithub.Issue{Head: "feature", Base: fakegithub.DefaultBranch, Labels: labels})
	var named []object
	for _, label := range labels {
		named = append(named, object{"name": label})
	}
	w.on(event, fmt.Sprintf("refs/pull/%d/merge", pull.Number), object{"pull_request": object{
		"number": pull.Number, "labels": named,
		"head": object{"ref": pull.Head, "sha": "feedfacefeedfacefeedface", "repo": object{"full_name": from}},
		"base": object{"ref": pull.Base, "sha": w.api.Branches[pull.Base], "repo": object{"full_name": fakegithub.Repository}},
	}})
	return pull
}

func (w *workflow) onOwnPullRequest(labels ...string) *fakegithub.Issue {
	return w.onPullRequest("pull_request", fakegithub.Repository, labels...)
}

// comment returns the one comment that there must be.
func (w *workflow) comment() string {
	w.Helper()
	if len(w.api.Comments) != 1 {
		w.Fatalf("there are %d comments, want 1", len(w.api.Comments))
	}
	return w.api.Comments[0].Body
}

func (w *workflow) wantNoComment() {
	w.Helper()
	if len(w.api.Comments) > 0 {
		w.Fatalf("there is a comment:\n%s", w.api.Comments[0].Body)
	}
}

// A round scripts rows. Its zero value is the baseline's endpoint.
type round struct {
	ttft       float64
	model, tag string
	probes     []string
	// ttftOf overrides ttft for some probes.
	ttftOf map[string]float64
}

var (
	steady   = round{}
	slow     = round{ttft: 500}
	rerouted = round{model: "model-b"}
)

// ledger writes rounds, a day apart, to a new file outside the workspace.
func (w *workflow) ledger(rounds ...round) string {
	path := filepath.Join(w.TempDir(), "rows.jsonl")
	for _, r := range rounds {
		w.rounds++
		testkit.Must(w, fakeround.Append(path, r.rows(w.rounds)))
	}
	return path
}

var firstDay = time.Now().AddDate(0, 0, -100).Add(-time.Hour)

func (r round) rows(day int) []ledger.Row {
	probes := r.probes
	if probes == nil {
		probes = []string{"chat"}
	}
	var rows []ledger.Row
	for _, probe := range probes {
		rows = append(rows, fakeround.Round{
			Like: ledger.Row{
				Round: fmt.Sprint("day-", day), Time: firstDay.AddDate(0, 0, day), Tag: cmp.Or(r.tag, hostedTag),
				Model: "model", ServedModel: cmp.Or(r.model, "model-a"),
			},
			Probes: []string{probe}, Runs: 20, TTFT: cmp.Or(r.ttftOf[probe], r.ttft), Seed: uint64(day),
		}.Rows()...)
	}
	return rows
}

// endpoint serves until the test ends, and returns its base URL.
func (w *workflow) endpoint(handler http.Handler) string { return w.serve(handler) + "/v1" }

func keyedSuite(url string) string {
	return fmt.Sprintf("[endpoint]\nurl = %q\nmodel = \"model\"\napi_key_env = \"API_KEY\"\n"+
		"[gate]\nruns = 10\n[[probe]]\nname = \"chat\"\nprompt_file = \"prompt.txt\"\n", url)
}

// writeSuite writes a suite that needs a key, and its prompt.
func (w *workflow) writeSuite(url string) {
	testkit.WriteFile(w, suiteFile, keyedSuite(url))
	testkit.WriteFile(w, "prompt.txt", "Say something.")
}

// A finished step is what the runner is left with.
type finished struct {
	*testing.T
	code         exit.Code
	log, summary string
	outputs      map[string]string
}

var outputEntry = regexp.MustCompile(`(?m)^([\w-]+)<<.+\n(.*)\n`)

func (w *workflow) step(inputs with) finished {
	w.Helper()
	files := w.TempDir()
	env := maps.Clone(w.env)
	env["GITHUB_OUTPUT"], env["GITHUB_STEP_SUMMARY"] = filepath.Join(files, "output"), filepath.Join(files, "summary")
	for name, value := range inputs {
		env["INPUT_"+strings.ToUpper(name)] = value
	}
	var log strings.Builder
	code := Run(w.Context(), testkit.Env(env), &log, w.clientOptions...)
	done := finished{
		T: w.T, code: code, log: log.String(), summary: testkit.ReadFile(w, env["GITHUB_STEP_SUMMARY"]), outputs: map[string]string{},
	}
	for _, entry := range outputEntry.FindAllStringSubmatch(testkit.ReadFile(w, env["GITHUB_OUTPUT"]), -1) {
		done.outputs[entry[1]] = entry[2]
	}
	if !w.probeLooksLikeFlag {
		wantNoFlag(w.T, done.log+done.summary)
	}
	return done
}

// check judges a scripted round.
func (w *workflow) check(r round, more ...with) finished {
	w.Helper()
	inputs := with{"ledger": w.ledger(r)}
	for _, others := range more {
		maps.Copy(inputs, others)
	}
	return w.step(inputs)
}

func (f finished) want(code exit.Code, verdict string) finished {
	f.Helper()
	if f.code != code || f.outputs["verdict"] != verdict {
		f.Fatalf("exit %d with the verdict %q, want %d with %q\n%s", f.code, f.outputs["verdict"], code, verdict, f.log)
	}
	return f
}

// annotations returns the step's annotations of a level, a line each.
func (f finished) annotations(level string) string {
	lines := strings.Split(f.log, "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "::"+level+" ") }), "\n")
}

// rows reads a step's ledger output.
func (w *workflow) rows(done finished) []ledger.Row {
	w.Helper()
	rows, err := ingest.Read([]string{done.outputs["ledger"]}, func(warning string) { w.Error(warning) })
	testkit.Must(w, err)
	return rows
}
