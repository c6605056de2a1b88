package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAServedAppsErrorShowsNoSecretOfItsOwn(t *testing.T) {
	t.Parallel()
	r := newServedRepo(t, "env = { VENDOR_KEY = 'hush-the-vendor' }", `echo $PORT > "$TMPDIR/new"; mv "$TMPDIR/new" "$TMPDIR/port"; sleep 300`)
	// The test answers in the app's place.
	app := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "refused hush-the-vendor at postgres://app:hush@db"}}`, http.StatusBadRequest)
	})}
	defer app.Close()
	go func() {
		var port []byte
		eventually(func() bool {
			port, _ = os.ReadFile(filepath.Join(r.temp, "port"))
			return len(port) > 0
		})
		app.Addr = "127.0.0.1:" + strings.TrimSpace(string(port))
		_ = app.ListenAndServe() // The command's output shows whether it did.
	}()
	output, _ := r.command("tokenlag", "probe").CombinedOutput()
	if text := string(output); strings.Contains(text, "hush") || !strings.Contains(text, "refused [removed]") {
		t.Errorf("got %s", text)
	}
}

func TestBudgetReadsTheMetricsWhileTheAppRuns(t *testing.T) {
	t.Parallel()
	r := newServedRepo(t, "[budget]\ntarget = '1m'", simulated("--ttft 5ms"))
	var readings atomic.Int64
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		app, err := net.Dial("tcp", "127.0.0.1:"+request.FormValue("app"))
		if err != nil {
			http.NotFound(w, request)
			return
		}
		app.Close()
		fmt.Fprintf(w, "llamacpp:prompt_seconds_total %d\nllamacpp:prompt_tokens_total %[1]d\n", readings.Add(1))
	}))
	defer engine.Close()
	output, err := r.command("tokenlag", "budget", "--runs", "3", "--format", "json", "--metrics", engine.URL+"/metrics?app={{port}}").Output()
	if err != nil || readings.Load() != 2 || !gjson.GetBytes(output, "engine").Exists() {
		t.Errorf("%v after %d readings: %s", err, readings.Load(), output)
	}
}
