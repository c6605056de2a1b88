//go:build unix

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const requestsInRound = gate.MinRuns + 1

// TestKills ends record and probe at random moments, all on one ledger and one baseline.
// TOKENLAG_KILLS=200 makes it the long loop.
func TestKills(t *testing.T) {
	wanted, err := strconv.Atoi(os.Getenv("TOKENLAG_KILLS"))
	if err != nil {
		wanted = 8
	}
	dir := t.TempDir()
	loop := &killLoop{
		t: t, random: rand.New(rand.NewPCG(1, 2)), tally: map[string]int{},
		ledger: filepath.Join(dir, "ledger.jsonl"), baseline: filepath.Join(dir, "baseline.json"),
	}
	for turn := 0; loop.tally["stopped"] < wanted && !t.Failed(); turn++ {
		loop.turn(fmt.Sprint("turn-", turn))
	}
	t.Log(loop.tally)
}

type killLoop struct {
	t                *testing.T
	random           *rand.Rand
	ledger, baseline string
	// rows counts those in the ledger, and recorded lists the baseline's tags.
	rows     int
	recorded []string
	tally    map[string]int
}

func (k *killLoop) turn(tag string) {
	command := []string{"probe"}
	if k.random.IntN(3) > 0 {
		command = []string{"record", "--baseline", k.baseline}
	}
	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT}[k.random.IntN(4)]
	requests, finished := k.runAndKill(append(command, "--tag", tag), signal)
	if !finished {
		k.tally["stopped"]++
		k.tally[signal.String()]++
	}
	whole := k.checkLedger(tag, requests, finished || signal != syscall.SIGKILL)
	recorded := k.checkBaseline(tag)
	switch {
	case recorded && !whole:
		k.t.Errorf("%s: an unfinished round was recorded", tag)
	case finished && command[0] == "record" && !recorded:
		k.t.Errorf("%s: record succeeded and its round is missing", tag)
	case !finished && whole && command[0] == "record":
		k.tally[fmt.Sprint("stopped while saving, new baseline: ", recorded)]++
	}
}

// runAndKill sends the signal a little after a request that it picks. Half the time
// that is the last one, so that many signals fall around the writing of the baseline.
func (k *killLoop) runAndKill(args []string, signal syscall.Signal) (requests int, finished bool) {
	trigger := min(1+k.random.IntN(2*requestsInRound), requestsInRound)
	delay := time.Duration(k.random.Int64N(int64(time.Millisecond) << k.random.IntN(6)))
	var arrived atomic.Int64
	triggered, ended := make(chan struct{}), make(chan error, 1)
	endpoint := upstream.New(upstream.Config{Chunks: 3})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && int(arrived.Add(1)) == trigger {
			close(triggered)
		}
		endpoint.ServeHTTP(w, r)
	}))
	process := exec.Command("tokenlag", append(args, "--url", server.URL, "--model", "m", "--runs", fmt.Sprint(gate.MinRuns), "--out", k.ledger)...)
	process.Env = []string{"GORACE=atexit_sleep_ms=0"}
	if err := process.Start(); err != nil {
		k.t.Fatal(err)
	}
	go func() { ended <- process.Wait() }()
	var err error
	select {
	case <-triggered:
		time.Sleep(delay)
		_ = process.Process.Signal(signal) // it may have ended
		err = <-ended
	case err = <-ended:
	}
	server.Close()
	if int(arrived.Load()) < trigger {
		k.t.Fatalf("%v ended by itself after %d requests: %v", args, arrived.Load(), err)
	}
	return min(int(arrived.Load()), requestsInRound), err == nil // Those of the fingerprint follow, and have no rows.
}

// checkLedger relies on requests being sent one at a time: the arrival of one proves
// that the one before it was complete. Only SIGKILL may lose the one in flight.
func (k *killLoop) checkLedger(tag string, requests int, graceful bool) (whole bool) {
	rows, err := ingest.Read([]string{k.ledger}, nil)
	if err != nil {
		k.t.Fatal(err)
	}
	own := slices.DeleteFunc(slices.Clone(rows), func(row ledger.Row) bool { return row.Tag != tag })
	if len(own) < requests-1 || graceful && len(own) < requests || len(rows) != k.rows+len(own) {
		k.t.Errorf("%s: %d requests left %d rows, and the ledger went from %d rows to %d", tag, requests, len(own), k.rows, len(rows))
	}
	k.rows, k.tally["rows"] = len(rows), len(rows)
	whole = len(own) == requestsInRound && own[len(own)-1].OK
	if rounds := ledger.Rounds(own); len(rounds) > 0 && (rounds[0].Incomplete == "") != whole {
		k.t.Errorf("%s: a round of %d rows has Incomplete = %q", tag, len(own), rounds[0].Incomplete)
	}
	return whole
}

func (k *killLoop) checkBaseline(tag string) (recorded bool) {
	file, err := baseline.Load(k.baseline)
	if errors.Is(err, fs.ErrNotExist) {
		file = new(baseline.File)
	} else if err != nil {
		k.t.Fatal(err)
	}
	tags := file.Tags()
	if others := slices.DeleteFunc(slices.Clone(tags), func(other string) bool { return other == tag }); !slices.Equal(others, k.recorded) {
		k.t.Errorf("%s: the baseline went from the tags %q to %q", tag, k.recorded, tags)
	}
	k.recorded = tags
	return slices.Contains(tags, tag)
}
