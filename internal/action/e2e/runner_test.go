package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

type object = map[string]any

// inside is set for the run that isolated starts.
const inside = "TOKENLAG_ISOLATED"

// isolated runs the test again in namespaces of its own and reports whether this is that
// run. There act and Gitea have only loopback, and what they start ends with the test.
func isolated(t *testing.T, programs ...string) bool {
	t.Helper()
	if os.Getenv(inside) != "" {
		shell(t, "", "ip link set lo up")
		return true
	}
	testkit.RequireRig(t)
	testkit.RequirePrograms(t, append(programs, "unshare", "ip", "git")...)
	output, err := try(t, "", []string{inside + "=1", "GOPROXY=off"},
		"unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	if t.Log(output); err != nil {
		t.Error(err)
	}
	return false
}

// A project is a repository that init has set up with a release of the Action, and whose workflows act can run.
type project struct {
	*testing.T
	folder, binary string
	release        *release
	endpoint       *endpoint
}

func newProject(t *testing.T, server string) *project {
	p := newEmptyProject(t)
	testkit.WriteFile(t, filepath.Join(p.folder, "tokenlag.toml"), p.endpoint.suite())
	p.shell("tokenlag init --for pr,nightly --action-ref acme/tokenlag/runner@v1 --server " + server)
	return p
}

func newEmptyProject(t *testing.T) *project {
	p := &project{T: t, folder: t.TempDir(), binary: filepath.Join(t.TempDir(), "tokenlag"), endpoint: newEndpoint(t)}
	binary := buildTokenlag(t)
	p.release = newRelease(t, binary)
	testkit.Must(t, os.WriteFile(p.binary, []byte(binary), 0o755))
	p.shell("git init -qb main")
	return p
}

func (p *project) shell(script string) string {
	p.Helper()
	return shell(p.T, p.folder, script, "PATH="+filepath.Dir(p.binary)+":"+os.Getenv("PATH"))
}

// commit adds a line to a file, commits all changes and returns the commit.
func (p *project) commit(path string) string {
	p.Helper()
	return p.shell(fmt.Sprintf(`mkdir -p "$(dirname %[1]s)"; echo '#' >>%[1]s; git add .; git commit -qm change; git rev-parse HEAD`, path))
}

// A trigger is what a server tells a runner of a run.
type trigger struct {
	EventName  string `json:"event_name"`
	Event      object
	Workflow   string
	Repository string
	Ref, SHA   string
	API        string `json:"api_url"`
	Server     string `json:"server_url"`
	Token      string
	// origin is what the job clones.
	origin string
}

// standIns replace the actions that cannot be had offline. Checkout takes fetch-depth commits,
// as the real one does, and without its credentials no more can be fetched.
var standIns = map[string]string{
	"checkout": `git init -q && git remote add origin "$ORIGIN" && ` +
		`git fetch -q --depth="${{ inputs.fetch-depth || 1 }}" origin "$COMMIT" && git checkout -q FETCH_HEAD && ` +
		`if [ "${{ inputs.persist-credentials }}" = false ]; then git remote remove origin; fi`,
	"setup-go":        "exit 1",
	"upload-artifact": "exit 0",
}

var usesAction = regexp.MustCompile(`uses: (actions/([a-z-]+)@\S+)`)

// act runs a workflow on a machine with an empty tool cache, and returns its log.
func (p *project) act(run trigger) (string, error) {
	p.Helper()
	work := p.TempDir()
	event, err := json.Marshal(run.Event)
	testkit.Must(p, err)
	testkit.WriteFile(p, filepath.Join(work, "event.json"), string(event))
	workflow := filepath.Join(p.folder, ".github/workflows", run.Workflow)
	args := []string{
		"act", run.EventName, "--workflows", workflow, "--eventpath", filepath.Join(work, "event.json"),
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-skip-checkout", "--action-offline-mode",
		"--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
		"--local-repository", "acme/tokenlag@v1=" + p.release.action, "--secret", "GITHUB_TOKEN=" + run.Token,
	}
	for _, variable := range []string{
		"GITHUB_REPOSITORY=" + run.Repository, "GITHUB_REF=" + run.Ref, "GITHUB_API_URL=" + run.API, "GITHUB_SERVER_URL=" + run.Server,
		"ORIGIN=" + run.origin, "COMMIT=" + run.SHA, "SHA_REF=" + run.SHA,
	} {
		args = append(args, "--env", variable)
	}
	steps := testkit.ReadFile(p, workflow) + testkit.ReadFile(p, testkit.InRepository("runner/action.yml"))
	for _, use := range usesAction.FindAllStringSubmatch(steps, -1) {
		script, known := standIns[use[2]]
		if !known {
			p.Fatalf("there is no stand-in for %s", use[1])
		}
		folder := filepath.Join(work, use[2])
		testkit.WriteFile(p, filepath.Join(folder, "action.yml"),
			fmt.Sprintf("{name: stand-in, description: stand-in, inputs: {fetch-depth: {}, persist-credentials: {}}, "+
				"runs: {using: composite, steps: [{shell: bash, run: %q}]}}", script))
		args = append(args, "--local-repository", use[1]+"="+folder)
	}
	return try(p.T, p.folder, []string{"ACT_DISABLE_VERSION_CHECK=1", "XDG_CONFIG_HOME=" + work, "XDG_CACHE_HOME=" + work}, args...)
}

// want runs a workflow that has to pass, or has to fail, with these words in its log.
func (p *project) want(run trigger, passes bool, words ...string) string {
	p.Helper()
	log, err := p.act(run)
	if (err == nil) != passes {
		p.Fatalf("%s ended with %v:\n%s", run.Workflow, err, log)
	}
	testkit.WantIn(p, log, words...)
	return log
}
