package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// startLimit is how long the composite entry point may take to send its first request.
const startLimit = 5 * time.Second

// A machine keeps its tool cache from job to job.
type machine struct {
	*testing.T
	cache string
}

func newMachine(t *testing.T) machine { return machine{t, t.TempDir()} }

// A fetch is what the Action's first step left.
type fetch struct {
	log string
	err error
	// folder is where the later steps look for the binary, and they build one unless fetched.
	folder  string
	fetched bool
}

func (m machine) fetch(action string, env ...string) fetch {
	temp := m.TempDir()
	output, done := filepath.Join(temp, "output"), fetch{folder: filepath.Join(temp, "tokenlag-bin")}
	testkit.WriteFile(m, output, "")
	env = append([]string{"RUNNER_TOOL_CACHE=" + m.cache, "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + output, "TOKENLAG_RELEASE_MIRROR="},
		env...)
	done.log, done.err = try(m.T, temp, env, "bash", filepath.Join(action, "runner/fetch.sh"), done.folder)
	done.fetched = testkit.ReadFile(m, output) == "fetched=true\n"
	return done
}

func (m machine) wantBinary(done fetch, name, content string) {
	m.Helper()
	if done.err != nil || !done.fetched || testkit.ReadFile(m, filepath.Join(done.folder, name)) != content {
		m.Fatalf("%+v", done)
	}
}

// uname returns the variable that has the script take the machine for another.
func uname(t *testing.T, system, processor string) string {
	folder := t.TempDir()
	script := "#!/bin/sh\nif [ $1 = -s ]; then echo " + system + "; else echo " + processor + "; fi\n"
	testkit.Must(t, os.WriteFile(filepath.Join(folder, "uname"), []byte(script), 0o755))
	return "PATH=" + folder + string(os.PathListSeparator) + os.Getenv("PATH")
}

func TestAReleasedBinarySendsItsFirstRequestInSeconds(t *testing.T) {
	r, served := newRelease(t, buildTokenlag(t)), newEndpoint(t)
	started := time.Now()
	done := newMachine(t).fetch(r.action)
	if !done.fetched {
		t.Fatalf("%+v", done)
	}
	shell(t, t.TempDir(), `env -i INPUT_MODE=probe INPUT_RUNS=1 INPUT_MODEL=sim "INPUT_URL=$URL" "$FOLDER/tokenlag" action`,
		"URL="+served.url, "FOLDER="+done.folder)
	served.wantFirstRequestSoonAfter(t, started)
}

func TestTheToolCacheSavesTheDownloadUnlessItIsDamaged(t *testing.T) {
	r, m := newRelease(t, "binary"), newMachine(t)
	m.wantBinary(m.fetch(r.action), "tokenlag", "binary")
	m.wantBinary(m.fetch(r.action), "tokenlag", "binary")
	cached, _ := filepath.Glob(filepath.Join(m.cache, "tokenlag", "*", "*"))
	if r.downloads.Load() != 1 || len(cached) != 1 {
		t.Fatalf("%d downloads for two jobs, and the cache holds %q", r.downloads.Load(), cached)
	}
	testkit.WriteFile(t, cached[0], "damaged")
	m.wantBinary(m.fetch(r.action), "tokenlag", "binary")

	m.wantBinary(m.fetch(newRelease(t, "a fork's").action), "tokenlag", "a fork's")
	m.wantBinary(m.fetch(r.action, "RUNNER_TOOL_CACHE="+cached[0]), "tokenlag", "binary") // no folder can be made there
}

func TestATamperedArchiveIsAnErrorAndIsNotKept(t *testing.T) {
	r, m := newRelease(t, "binary"), newMachine(t)
	// Whoever can replace an archive can replace the checksums beside it.
	testkit.WriteFile(t, filepath.Join(r.folder, "checksums.txt"), r.put(t, nativeArchive, "tampered"))
	done := m.fetch(r.action)
	testkit.WantIn(t, done.log, "::error ", "SHA-256")
	left := shell(t, "", `find "$CACHE" "$FOLDER" -type f`, "CACHE="+m.cache, "FOLDER="+done.folder)
	if done.err == nil || done.fetched || left != "" {
		t.Errorf("%+v, and it left %q", done, left)
	}
}

func TestWithoutABinaryTheSourceIsBuilt(t *testing.T) {
	withdrawn := newRelease(t, "binary")
	testkit.Must(t, os.Remove(filepath.Join(withdrawn.folder, nativeArchive)))
	m := newMachine(t)
	for want, done := range map[string]fetch{
		"This ref is not a release":             m.fetch(copyAction(t)),
		"The release has no binary for freebsd": m.fetch(withdrawn.action, uname(t, "FreeBSD", "amd64")),
		"::warning ":                            m.fetch(withdrawn.action),
	} {
		if done.err != nil || done.fetched || !strings.Contains(done.log, want) {
			t.Errorf("want %q: %+v", want, done)
		}
	}
}

func TestAMirrorIsAskedInPlaceOfTheRelease(t *testing.T) {
	r, mirror, m := newRelease(t, "binary"), newRelease(t, "binary"), newMachine(t)
	m.wantBinary(m.fetch(r.action, "TOKENLAG_RELEASE_MIRROR="+mirror.url+"/"), "tokenlag", "binary")
	if r.downloads.Load() > 0 {
		t.Error("the release's own server was asked")
	}
}

func TestWindowsTakesTheZip(t *testing.T) {
	testkit.RequirePrograms(t, "unzip")
	m := newMachine(t)
	m.wantBinary(m.fetch(newRelease(t, "binary").action, uname(t, "MINGW64_NT-10.0", "x86_64")), "tokenlag.exe", "for Windows")
}
