// Package testkit holds what the tests of several packages need: a network for
// a fake clock, files, checks, and the outside data that is kept beside the repository.
package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// InRepository returns the place of a path that is given from the top of the repository.
func InRepository(path string) string {
	return filepath.Join(repository, path)
}

// repository is found before any test can change the working directory.
var repository = folderOfModule()

func folderOfModule() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Path returns the place of name under ../shared, and skips the test when it is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	path := InRepository("../shared/" + name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("outside data is absent: no ../shared/%s beside the repository", name)
	}
	return path
}

// ReadFile returns the content of a file that must be there.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// WriteFile writes a file, and the folders that lead to it.
func WriteFile(t testing.TB, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	Must(t, os.WriteFile(path, []byte(content), 0o666))
}

// Env stands in for os.Getenv. With nil, no variable is set.
func Env(variables map[string]string) func(string) string {
	return func(name string) string { return variables[name] }
}

// RequireRig skips a test that starts real inference servers, unless TOKENLAG_E2E asks for it.
func RequireRig(t testing.TB) {
	t.Helper()
	if os.Getenv("TOKENLAG_E2E") == "" {
		t.Skip("set TOKENLAG_E2E=1 to run against real inference servers")
	}
}
