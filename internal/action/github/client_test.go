package github

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

// connect returns a client that notes its pauses in place of taking them.
func connect(t *testing.T, api *fakegithub.Server) (client *Client, pauses *[]time.Duration) {
	t.Helper()
	client, err := New(api.URL, fakegithub.Repository, fakegithub.Token)
	testkit.Must(t, err)
	pauses = new([]time.Duration)
	client.sleep = func(_ context.Context, wait time.Duration) error {
		*pauses = append(*pauses, wait)
		return nil
	}
	return client, pauses
}

func TestNewNamesWhatIsMissing(t *testing.T) {
	for want, args := range map[string][3]string{
		"GITHUB_REPOSITORY": {"http://127.0.0.1", "app", "t"},
		"GITHUB_API_URL":    {"api", "acme/app", "t"},
		"github-token":      {"http://127.0.0.1", "acme/app", ""},
	} {
		if _, err := New(args[0], args[1], args[2]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New%q = %v, want an error about %s", args, err, want)
		}
	}
}

func TestRetriesAreBounded(t *testing.T) {
	const second = time.Second
	inAnHour := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	spent := map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": inAnHour}
	tests := map[string]struct {
		fault            fakegithub.Fault
		pauses           []time.Duration
		fails, isRefusal bool
	}{
		"a passing fault": {fault: fakegithub.Fault{Times: 2, Status: 502}, pauses: []time.Duration{second / 2, second}},
		"a lasting fault": {
			fault: fakegithub.Fault{Times: 99, Status: 503}, pauses: []time.Duration{second / 2, second, 2 * second, 4 * second},
			fails: true,
		},
		"429 with Retry-After": {
			fault:  fakegithub.Fault{Times: 1, Status: 429, Header: map[string]string{"Retry-After": "7"}},
			pauses: []time.Duration{7 * second},
		},
		"403 with Retry-After": {
			fault:  fakegithub.Fault{Times: 1, Status: 403, Header: map[string]string{"Retry-After": "3"}},
			pauses: []time.Duration{3 * second},
		},
		"a limit with no time": {
			fault:  fakegithub.Fault{Times: 99, Status: 403, Message: "You have exceeded a secondary rate limit"},
			pauses: []time.Duration{time.Minute}, fails: true,
		},
		"403 for an hour": {fault: fakegithub.Fault{Times: 1, Status: 403, Header: spent}, fails: true},
		"429 for an hour": {fault: fakegithub.Fault{Times: 1, Status: 429, Header: spent}, fails: true},
		"no permission":   {fault: fakegithub.Fault{Times: 1, Status: 403}, fails: true, isRefusal: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			api := fakegithub.New(t.Cleanup)
			api.Commit(fakegithub.DefaultBranch, fakegithub.Files{"a": "text"})
			api.Faults = []fakegithub.Fault{test.fault}
			client, pauses := connect(t, api)
			_, err := client.ReadFile(t.Context(), fakegithub.DefaultBranch, "a")
			if (err != nil) != test.fails || Refused(err) != test.isRefusal || !slices.Equal(*pauses, test.pauses) {
				t.Errorf("got %v (refused: %t) after pauses of %v", err, Refused(err), *pauses)
			}
		})
	}
}

func TestRedirectsStayOnTheHost(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	api := fakegithub.New(t.Cleanup)
	api.Commit(fakegithub.DefaultBranch, fakegithub.Files{"new": "text"})
	api.Faults = []fakegithub.Fault{
		{Match: "/away", Times: 1, Status: 307, Header: map[string]string{"Location": other.URL}},
		{Match: "/old", Times: 1, Status: 301, Header: map[string]string{"Location": "new"}},
	}
	client, pauses := connect(t, api)
	if _, err := client.ReadFile(t.Context(), "main", "away"); !errors.Is(err, errRedirect) || reached.Load() || len(*pauses) > 0 {
		t.Errorf("another host: %v, reached: %t, pauses: %v", err, reached.Load(), *pauses)
	}
	if data, err := client.ReadFile(t.Context(), "main", "old"); string(data) != "text" {
		t.Errorf("the same host: %q, %v", data, err)
	}
}

func TestReadFile(t *testing.T) {
	api := fakegithub.New(t.Cleanup)
	files := fakegithub.Files{"dir/é #1.toml": "small", "large.json": strings.Repeat("x", 2<<20), "empty": ""}
	sha := api.Commit(fakegithub.DefaultBranch, files)
	api.Commit(fakegithub.DefaultBranch, fakegithub.Files{"dir/é #1.toml": "later"})
	client, _ := connect(t, api)
	for path, want := range files {
		if got, err := client.ReadFile(t.Context(), sha, path); err != nil || string(got) != want {
			t.Errorf("%s: %d bytes, %v", path, len(got), err)
		}
	}
	if _, err := client.ReadFile(t.Context(), sha, "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file: %v", err)
	}
}
