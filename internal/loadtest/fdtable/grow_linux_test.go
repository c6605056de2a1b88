package fdtable

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestTheTableHoldsAllThatMayBeOpened(t *testing.T) {
	Grow()
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	status, err := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "FDSize:")
	var size uint64
	if _, scanErr := fmt.Sscan(rest, &size); err != nil || scanErr != nil {
		t.Skip("/proc does not give the table's size")
	}
	if want := min(limit.Cur, most); size < want {
		t.Errorf("the table holds %d descriptors, want %d", size, want)
	}
}
