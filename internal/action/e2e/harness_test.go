// Package e2e tests the Action as it is shipped: its scripts, its workflows under a
// real runner, a real Gitea and its image. All but the scripts need TOKENLAG_E2E=1.
package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

var (
	pinnedImage = "registry.example.invalid/acme/tokenlag@sha256:" + strings.Repeat("ab", 32)
	// nativeArchive is the one that this machine takes.
	nativeArchive = "tokenlag_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
)

const windowsArchive = "tokenlag_1.2.3_windows_amd64.zip"

// try runs a program in a folder with some more variables, and returns all that it printed.
func try(t *testing.T, folder string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir, command.Env = folder, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

// shell runs a script that has to succeed. Git is given an author and none of the user's settings.
func shell(t *testing.T, folder, script string, env ...string) string {
	t.Helper()
	output, err := try(t, folder, append(env, gitEnv...), "bash", "-ec", script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(output)
}

var gitEnv = []string{
	"GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
}

// copyAction returns a folder with the Action's files but not its Go source, so nothing can be built there.
func copyAction(t *testing.T) string {
	testkit.RequirePrograms(t, "bash", "curl", "tar")
	folder := t.TempDir()
	for _, name := range []string{"action.yml", "runner/action.yml", "runner/fetch.sh", ".ci/pin-release"} {
		testkit.WriteFile(t, filepath.Join(folder, name), testkit.ReadFile(t, testkit.InRepository(name)))
	}
	return folder
}

// A release is served from loopback, and has a copy of the Action that is pinned to it.
type release struct {
	action, url string
	// folder holds the archives that are served.
	folder    string
	downloads atomic.Int32
}

func newRelease(t *testing.T, binary string) *release {
	r := &release{action: copyAction(t), folder: t.TempDir()}
	r.url = testkit.OnLoopback(t.Cleanup)(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		name := path.Base(request.URL.Path)
		if request.URL.Path != "/storage/"+name { // as GitHub does
			http.Redirect(w, request, "/storage/"+name, http.StatusFound)
			return
		}
		r.downloads.Add(1)
		http.ServeFile(w, request, filepath.Join(r.folder, name))
	}))
	checksums := r.put(t, "tokenlag_1.2.3_solaris_amd64.tar.gz", "another system's") +
		r.put(t, nativeArchive, binary) + r.put(t, windowsArchive, "for Windows")
	testkit.WriteFile(t, filepath.Join(r.folder, "checksums.txt"), checksums)
	shell(t, r.action, fmt.Sprintf("bash .ci/pin-release %s %s/v1.2.3 %q", pinnedImage, r.url, filepath.Join(r.folder, "checksums.txt")))
	return r
}

// put serves an archive of a binary, and returns its line of the checksums.
func (r *release) put(t *testing.T, name, binary string) string {
	var archive bytes.Buffer
	if strings.HasSuffix(name, ".zip") {
		zipped := zip.NewWriter(&archive)
		entry, err := zipped.Create("tokenlag.exe")
		testkit.Must(t, err)
		_, err = io.WriteString(entry, binary)
		testkit.Must(t, errors.Join(err, zipped.Close()))
	} else {
		compressed := gzip.NewWriter(&archive)
		entry := tar.NewWriter(compressed)
		testkit.Must(t, entry.WriteHeader(&tar.Header{Name: "tokenlag", Mode: 0o755, Size: int64(len(binary))}))
		_, err := io.WriteString(entry, binary)
		testkit.Must(t, errors.Join(err, entry.Close(), compressed.Close()))
	}
	testkit.WriteFile(t, filepath.Join(r.folder, name), archive.String())
	return fmt.Sprintf("%x  %s\n", sha256.Sum256(archive.Bytes()), name)
}

// buildTokenlag returns the content of the command, stripped as in a release.
func buildTokenlag(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "tokenlag")
	shell(t, testkit.InRepository("."), `go build -buildvcs=false -ldflags='-s -w' -o "$BINARY" ./cmd/tokenlag`, "BINARY="+binary)
	return testkit.ReadFile(t, binary)
}
