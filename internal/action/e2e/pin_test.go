package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func readYAML[T any](t *testing.T, path string) (parsed T) {
	t.Helper()
	testkit.Must(t, yaml.Unmarshal([]byte(testkit.ReadFile(t, path)), &parsed))
	return parsed
}

func TestPinningChangesOnlyTheImage(t *testing.T) {
	want := readYAML[map[string]any](t, testkit.InRepository("action.yml"))
	wantImage := func(action, image string) {
		t.Helper()
		want["runs"] = map[string]any{"using": "docker", "image": "docker://" + image, "args": []any{"action"}}
		if diff := cmp.Diff(want, readYAML[map[string]any](t, filepath.Join(action, "action.yml"))); diff != "" {
			t.Error(diff)
		}
	}
	r := newRelease(t, "binary")
	wantImage(r.action, pinnedImage)

	// A later release can start from an earlier one's commit.
	later := strings.ReplaceAll(pinnedImage, "abab", "cdcd")
	testkit.WriteFile(t, filepath.Join(r.action, "sums"), strings.Repeat("0", 64)+"  tokenlag_2.0.0-rc.1_linux_arm64.tar.gz")
	shell(t, r.action, "bash .ci/pin-release "+later+" http://127.0.0.1/v2/ sums")
	wantImage(r.action, later)
	got := testkit.ReadFile(t, filepath.Join(r.action, "runner/release.txt"))
	if got != strings.Repeat("0", 64)+" http://127.0.0.1/v2/tokenlag_2.0.0-rc.1_linux_arm64.tar.gz\n" {
		t.Errorf("release.txt holds %q", got)
	}
}

func TestPinningRefusesWhatWouldShipABrokenTag(t *testing.T) {
	const url = "http://127.0.0.1/v1"
	sums := strings.Repeat("0", 64) + "  " + nativeArchive + "\n"
	for name, test := range map[string]struct{ image, url, sums, want string }{
		"a tag for a digest": {"acme/tokenlag:v1", url, sums, "with its digest"},
		"a failed look-up":   {"acme/tokenlag@null", url, sums, "with its digest"},
		"no URL":             {pinnedImage, "", sums, "not a URL"},
		"no archive":         {pinnedImage, url, "", "lists no archive"},
		"a cut checksum":     {pinnedImage, url, sums + sums[1:], "not a SHA-256"},
		"an archive renamed": {pinnedImage, url, strings.ReplaceAll(sums, runtime.GOARCH, "X86"), "an archive's name"},
	} {
		t.Run(name, func(t *testing.T) {
			action := copyAction(t)
			testkit.WriteFile(t, filepath.Join(action, "sums"), test.sums)
			output, err := try(t, action, nil, "bash", ".ci/pin-release", test.image, test.url, "sums")
			testkit.WantIn(t, output, test.want)
			testkit.WantIn(t, testkit.ReadFile(t, filepath.Join(action, "action.yml")), "image: Dockerfile")
			if _, absent := os.Stat(filepath.Join(action, "runner/release.txt")); err == nil || absent == nil {
				t.Errorf("it ended with %v, or wrote release.txt", err)
			}
		})
	}
}

// releaseStep returns the script of a step of the release workflow.
func releaseStep(t *testing.T, job, id string) string {
	type workflow struct {
		Jobs map[string]struct{ Steps []struct{ ID, Run string } }
	}
	for _, step := range readYAML[workflow](t, testkit.InRepository(".github/workflows/release.yml")).Jobs[job].Steps {
		if step.ID == id {
			return step.Run
		}
	}
	t.Fatalf("the job %s has no step %s", job, id)
	return ""
}

func TestTheReleaseWorkflowTagsAPinnedCommitOffTheBranch(t *testing.T) {
	testkit.RequirePrograms(t, "git")
	clone, origin := copyAction(t), t.TempDir()
	shell(t, origin, "git init -q --bare")
	shell(t, clone, `git init -qb main; git add .; git commit -qm source; git remote add origin "$ORIGIN"; git push -q origin main`,
		"ORIGIN="+origin)
	testkit.WriteFile(t, filepath.Join(clone, "dist/checksums.txt"), strings.Repeat("0", 64)+"  "+nativeArchive+"\n")
	const standIn = `gh() { echo "gh $*"; }; git fetch -q --force --tags; git checkout -q --detach origin/main` + "\n"
	steps := standIn + releaseStep(t, "version", "new") + releaseStep(t, "publish", "tag")
	env := func(version string) []string {
		return append([]string{
			"VERSION=" + version, "REGISTRY=r", "IMAGE=" + pinnedImage,
			"GITHUB_SERVER_URL=http://127.0.0.1", "GITHUB_REPOSITORY=acme/tokenlag",
		}, gitEnv...)
	}

	shell(t, clone, steps, env("v1.2.2")...)
	testkit.WantIn(t, shell(t, clone, steps, env("v1.2.3")...), "gh release create v1.2.3", "--prerelease=false")
	testkit.WantIn(t, shell(t, clone, steps, env("v1.3.0-rc.1")...), "--prerelease=true")
	testkit.WantIn(t, shell(t, origin, "git show v1:runner/release.txt"), "/v1.2.3/")
	for _, version := range []string{"v1.10.0", "v1.2.4", "v2.0.0", "v1.10.1", "v1.9.0"} {
		shell(t, clone, steps, env(version)...)
	}
	for tag, version := range map[string]string{"v1": "v1.10.1", "v2": "v2.0.0", "v1.2.3": "v1.2.3", "v1.3.0-rc.1": "v1.3.0-rc.1"} {
		testkit.WantIn(t, shell(t, origin, "git show "+tag+":action.yml "+tag+":runner/release.txt"),
			"image: docker://"+pinnedImage, "/acme/tokenlag/releases/download/"+version+"/"+nativeArchive)
	}
	testkit.WantIn(t, shell(t, origin, "git show main:action.yml"), "image: Dockerfile")

	for version, want := range map[string]string{"v1.2.3": "released already", "1.2.4": "must look like"} {
		if output, err := try(t, clone, env(version), "bash", "-ec", steps); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: %v\n%s", version, err, output)
		}
	}
}
