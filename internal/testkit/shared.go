// Package testkit finds, for tests, the outside data that is kept beside the
// repository and not in it.
package testkit

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the place of name under ../shared, and skips the test when it is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("outside data is absent: no ../shared/%s beside the repository", name)
	}
	return path
}

// RequireRig skips a test that starts real inference servers, unless TOKENLAG_E2E asks for it.
func RequireRig(t testing.TB) {
	t.Helper()
	if os.Getenv("TOKENLAG_E2E") == "" {
		t.Skip("set TOKENLAG_E2E=1 to run against real inference servers")
	}
}
