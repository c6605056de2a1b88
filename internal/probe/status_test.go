package probe

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func redirectTo(status int, location string) http.HandlerFunc {
	return withHeaders(refuse(status, ""), "Location", location)
}

func TestARedirectNeverLeavesTheServer(t *testing.T) {
	for _, location := range []string{"http://other.test/x", "http://sub.endpoint.test/x", "http://endpoint.test:81/x", "https://endpoint.test/x"} {
		inBubble(t, location, func(t *testing.T) {
			pipes := serve(t, redirectTo(307, location+"?token=private"))
			_, err := collect(t.Context(), Plan{Runs: 5, Head: pipes.client(t, suite.Endpoint{}, testKey, nil)})
			checkText(t, fmt.Sprint(err), "redirects to "+location+" (HTTP 307)", "--url")
			if !slices.Equal(pipes.dialed, []string{"endpoint.test:80"}) {
				t.Errorf("connected to %v", pipes.dialed)
			}
		})
	}
}

func TestARedirectOnTheServerIsLearntAndNotTimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		routes := http.NewServeMux()
		routes.Handle("/v1/", redirectTo(308, "/moved"))
		routes.Handle("/moved", answer)
		rows, err := collect(t.Context(), Plan{Runs: 2, Head: clientFor(t, suite.Endpoint{}, routes.ServeHTTP)})
		if got := outline(rows); err != nil || got != "0:http 0 1 2" {
			t.Errorf("got %s, %v", got, err)
		}
		rows, err = collect(t.Context(), Plan{Runs: 30, Head: clientFor(t, suite.Endpoint{}, redirectTo(307, "/loop"))})
		if err == nil || len(rows) != maxRedirects+refusalsToStop {
			t.Errorf("a loop gave %s, %v", outline(rows), err)
		}
	})
}

func TestRefusedFieldsAreLearnt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		picky := func(w http.ResponseWriter, r *http.Request) {
			body := readJSON(r)
			for _, field := range []string{"max_tokens", "temperature", "stream_options"} {
				if _, sent := body[field]; sent {
					refuse(400, `{"error":{"message":"Unsupported parameter: `+field+`"}}`)(w, r)
					return
				}
			}
			if body["max_completion_tokens"] != 128.0 {
				t.Errorf("the limit is lost: %v", body)
			}
			answer(w, r)
		}
		rows, err := collect(t.Context(), Plan{Runs: 1, Head: clientFor(t, suite.Endpoint{}, picky)})
		if got := outline(rows); err != nil || got != "0:http 0:http 0:http 0 1" || rows[0].RequestSHA != rows[4].RequestSHA {
			t.Errorf("got %s, %v", got, err)
		}
		if _, failure := clientFor(t, suite.Endpoint{}, picky).Send(t.Context(), question); !failure.Adapted() || failure.Misconfigured() {
			t.Errorf("got %v", failure)
		}
	})
}
