package probe

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestTheWaitIsReadFromTheBody(t *testing.T) {
	for body, want := range map[string]time.Duration{
		`{"error":{"details":[{"@type":"RetryInfo","retryDelay": "18s"}]}}`:               18 * time.Second,
		`{"error":{"message":"Please retry in 17.5s.","details":[{"retryDelay":"17s"}]}}`: 17500 * ms,
		`{"error":{"message":"upstream: {\"retryDelay\": \"9s\"}"}}`:                      9 * time.Second,
		`{"retryDelay":{"seconds":"7"}}`:                                                  7 * time.Second,
		"retry_delay {\n  seconds: 41\n}":                                                 41 * time.Second,
		`{"retry_after":2.5}`:                                                             2500 * ms,
		`{"retry_after_ms": 1500}`:                                                        1500 * ms,
		`{"retryAfterSeconds":12,"status":429}`:                                           12 * time.Second,
		`{"error":"Model is loading","estimated_time":20.0}`:                              20 * time.Second,
		"Limit 30000, Used 29000. Please try again in 1m26.5s. Visit":                     86500 * ms,
		"Please try again in 250ms.":                                                      250 * ms,
		"Please retry after 6 seconds.":                                                   6 * time.Second,
		"Exceeded 10 per 60s. Please wait 1 minute and 5 seconds before retrying":         65 * time.Second,
		"Your quota resets in 2h3m":                                                       123 * time.Minute,
		"Limit: 15 requests in 1 minute":                                                  0,
		"Try again with 5 messages":                                                       0,
		`{"retry_after":99999999999999999999999}`:                                         longestWait,
	} {
		if got := namedWait(nil, []byte(body)); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

// until refuses every request for that long from now.
func until(length time.Duration, refusal http.HandlerFunc) http.HandlerFunc {
	end := time.Now().Add(length)
	return refusingIf(func(map[string]any) bool { return time.Now().Before(end) }, refusal)
}

func TestARoundOutlastsALimitOrAStart(t *testing.T) {
	for name, c := range map[string]struct {
		refusal  http.HandlerFunc
		length   time.Duration
		refusals int
	}{
		"a minute with no wait named":   {refuse(429, ""), time.Minute, 7},
		"a minute with too short a one": {withHeaders(refuse(429, ""), "Retry-After", "1"), time.Minute, 7},
		"a wait in the body":            {refuse(429, `{"retryDelay":"61s"}`), time.Minute, 1},
		"a wait in the stream":          {script(write{0, data(`{"error":{"code":429,"details":[{"retryDelay":"30s"}]}}`)}), 30 * time.Second, 1},
		"loading":                       {complain(503, "Loading model"), 100 * time.Second, 28},
		"503 with a wait":               {withHeaders(refuse(503, ""), "Retry-After", "50"), 100 * time.Second, 2},
		"a bare 503":                    {refuse(503, ""), 20 * time.Second, 8},
	} {
		inBubble(t, name, func(t *testing.T) {
			rows, err := collect(t.Context(), Plan{Runs: 2, Head: clientFor(t, suite.Endpoint{}, until(c.length, c.refusal))})
			if got := outline(rows); err != nil || len(rows) != c.refusals+3 || !strings.HasSuffix(got, " 0 1 2") {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestTheWaitForAStartIsBounded(t *testing.T) {
	for message, want := range map[string]time.Duration{"Loading model": suite.DefaultTimeout, "no upstream": maxUnavailable} {
		inBubble(t, message, func(t *testing.T) {
			start := time.Now()
			_, err := collect(t.Context(), Plan{Runs: 30, Head: clientFor(t, suite.Endpoint{}, complain(503, message))})
			checkText(t, fmt.Sprint(err), message, "after a wait of "+want.String())
			if waited := time.Since(start); waited != want {
				t.Errorf("waited %s", waited)
			}
		})
	}
}

func TestA503AfterTheFirstAnswerIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := clientFor(t, suite.Endpoint{}, inTurn(answer, withHeaders(complain(503, "Loading model"), "Retry-After", "1")))
		if rows, err := collect(t.Context(), Plan{Runs: 3, Head: client}); err != nil || outline(rows) != "0 1:http 2 3:http" {
			t.Errorf("got %s, %v", outline(rows), err)
		}
	})
}

func TestPacingKeepsEveryMinuteWithinTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := suite.Settings{Suite: suite.Default(), Choices: suite.Choices{Against: suite.Against{URL: testURL}}, Getenv: noEnvironment}
		settings.Endpoint.URL, settings.Endpoint.Model, settings.Endpoint.RequestsPerMinute = testURL, "m", 15
		plan, err := NewPlan(settings, WithDialer(serve(t, answer).dial))
		if err != nil {
			t.Fatal(err)
		}
		defer plan.Close()
		rows, err := collect(t.Context(), plan.Parts()[0])
		if err != nil || len(rows) != 62 {
			t.Fatalf("got %s, %v", outline(rows), err)
		}
		for i, row := range slices.All(rows[15:]) {
			if span := row.Time.Sub(rows[i].Time); span <= time.Minute || span > 61*time.Second || row.TTFT.Value != 200 {
				t.Fatalf("16 requests took %s, with a TTFT of %v", span, row.TTFT.Value)
			}
		}
	})
}
