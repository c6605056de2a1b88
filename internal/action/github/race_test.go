package github

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

// rationed answers after 50 to 250 ms, and takes 80 writes a minute as GitHub does.
func rationed(api http.Handler) http.HandlerFunc {
	var mu sync.Mutex
	var writes []time.Time
	random := rand.New(rand.NewPCG(1, 2))
	admit := func(r *http.Request) (time.Duration, bool) {
		mu.Lock()
		defer mu.Unlock()
		writes = slices.DeleteFunc(writes, func(at time.Time) bool { return time.Since(at) >= time.Minute })
		admitted := r.Method == http.MethodGet || len(writes) < 80
		if admitted && r.Method != http.MethodGet {
			writes = append(writes, time.Now())
		}
		return time.Duration(50+random.IntN(200)) * time.Millisecond, admitted
	}
	return func(w http.ResponseWriter, r *http.Request) {
		wait, admitted := admit(r)
		time.Sleep(wait)
		if admitted {
			api.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(http.StatusForbidden)
	}
}

// atOnce starts jobs at the same moment, each with a line to add to the file f of a branch, and wants all the lines there.
func atOnce(t *testing.T, jobs int, branch string, add func(ctx context.Context, client *Client, parent, line string) error) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		network.AsDefault(t)
		api := fakegithub.ServedBy(func(handler http.Handler) string { return network.Serve(t, rationed(handler)) })
		parent := api.Branches["main"]
		// On the first night they race to start the branch, and on the second to move it.
		for night := 1; night <= 2; night++ {
			var running sync.WaitGroup
			for job := range jobs {
				client, err := New(api.URL, fakegithub.Repository, fakegithub.Token)
				testkit.Must(t, err)
				running.Go(func() {
					if err := add(t.Context(), client, parent, fmt.Sprintln(night, job)); err != nil {
						t.Error(err)
					}
				})
			}
			running.Wait()
			if got := api.Files(branch)["f"]; strings.Count(got, "\n") != night*jobs {
				t.Fatalf("after night %d the branch holds %q", night, got)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestProposalsAtOnceAllLand(t *testing.T) {
	atOnce(t, 4, "tokenlag/nightly", func(ctx context.Context, client *Client, parent, line string) error {
		proposal := Proposal{Name: "nightly", Base: "main", Parent: parent, Path: "f", Title: "Update"}
		if _, err := client.Push(ctx, &proposal, appending(line)); err != nil {
			return err
		}
		_, err := client.OpenPullRequest(ctx, proposal)
		return err
	})
}

func TestCommitsAtOnceAllLandWithinGitHubsRation(t *testing.T) {
	atOnce(t, 8, "history", func(ctx context.Context, client *Client, _, line string) error {
		ctx = Sparing(ctx)
		branch, err := client.OpenBranch(ctx, "history")
		if err != nil {
			return err
		}
		return branch.Commit(ctx, "Add", func() (map[string]string, error) {
			earlier, _ := branch.Read(ctx, "f") // absent at first
			return map[string]string{"f": string(earlier) + line}, nil
		})
	})
}
