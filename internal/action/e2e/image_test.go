package e2e

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

const maxImageBytes = 25_000_000

func TestTheImageIsSmallAndMeasures(t *testing.T) {
	testkit.RequireRig(t)
	testkit.RequirePrograms(t, "buildah")
	env := []string{
		"RIG=" + testkit.Path(t, "rig/image-test.sh"), "IMAGE_TEST_STATE=" + filepath.Join(t.TempDir(), "state"),
		"URL=" + newEndpoint(t).url,
	}
	defer shell(t, "", `bash "$RIG" clean`, env...)
	shell(t, testkit.InRepository("."), `bash "$RIG" build .`, env...)

	// The image's last stage is one layer: the files of a container are all of it.
	size, err := strconv.Atoi(shell(t, "", `work=$(readlink "$IMAGE_TEST_STATE")
		b() { buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }
		du -sb "$(b mount "$(b from --pull-never localhost/under-test)")" | cut -f1`, env...))
	testkit.Must(t, err)
	if t.Logf("the image holds %.1f MB", float64(size)/1e6); size > maxImageBytes {
		t.Error("that is too much")
	}
	const probe = `bash "$RIG" run --env INPUT_MODE=probe --env INPUT_RUNS=1 --env INPUT_MODEL=sim --env "INPUT_URL=$URL"`
	testkit.WantIn(t, shell(t, "", probe, env...), "TTFT")
}
