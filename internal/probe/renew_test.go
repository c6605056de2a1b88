package probe

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const clientSecret = "s3cr3t+/of-the-client"

func echoesKey(w http.ResponseWriter, r *http.Request) {
	refuse(http.StatusUnauthorized, `{"error":"`+r.Header.Get("Authorization")+` is not valid"}`)(w, r)
}

func TestAKeyFileIsReadAgainAfterA401(t *testing.T) {
	for name, test := range map[string]struct{ written, want, stop string }{
		"a new key":       {written: "second-key-9876543210\r\n", want: "0 1 2:resent 2 3 4"},
		"the same key":    {written: "first-key-0123456789", want: "0 1 2:http 3:http 4:http", stop: "check the API key in "},
		"another bad one": {written: "wrong-key-5555555555", want: "0 1 2:resent 2:http 3:http 4:http", stop: "stopped working"},
		"an emptied file": {want: "0 1 2:http 3:http 4:http", stop: "is empty"},
	} {
		inBubble(t, name, func(t *testing.T) {
			path, valid, answered := filepath.Join(t.TempDir(), "token"), "first-key-0123456789", 0
			testkit.WriteFile(t, path, "\ufeff"+valid+"\n")
			client := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer "+valid {
					echoesKey(w, r)
					return
				}
				if answered++; answered == 2 {
					valid = "second-key-9876543210"
					testkit.WriteFile(t, path, test.written)
				}
				answer(w, r)
			}).client(t, suite.Endpoint{APIKeyFile: path}, "", nil)
			rows, err := collect(t.Context(), Plan{Runs: 4, Head: client})
			if outline(rows) != test.want || (err == nil) != (test.stop == "") {
				t.Fatalf("got %s, %v", outline(rows), err)
			}
			testkit.WantIn(t, fmt.Sprint(err), test.stop)
			testkit.WantNotIn(t, fmt.Sprint(err), "0123456789", "5555555555")
		})
	}
}

func TestABadKeyFileIsRefusedBeforeAnyRequest(t *testing.T) {
	for content, want := range map[string]string{
		"":                                   "is empty",
		"API_KEY=" + testKey:                 "the key alone",
		"Bearer " + testKey:                  "the key alone",
		`"` + testKey + `"`:                  "the key alone",
		`{"access_token":"` + testKey + `"}`: "the key alone",
		testKey + "\n" + testKey:             "the key alone",
		strings.Repeat("k", suite.MaxSecretFile+1): "a text file that can be read",
	} {
		path := filepath.Join(t.TempDir(), "token")
		testkit.WriteFile(t, path, content)
		_, err := NewClient(suite.Endpoint{URL: testURL, Model: "m", APIKeyFile: path}, "", noEnvironment)
		testkit.WantIn(t, fmt.Sprint(err), "api_key_file", want)
		testkit.WantNotIn(t, fmt.Sprint(err), testKey)
	}
	_, err := NewClient(suite.Endpoint{URL: testURL, Model: "m", APIKeyFile: testKey}, "", noEnvironment)
	testkit.WantIn(t, fmt.Sprint(err), "does not exist")
	testkit.WantNotIn(t, fmt.Sprint(err), testKey)
}

// An issuer gives out tokens, slowly, and is also the endpoint that takes them.
type issuer struct {
	life time.Duration
	// honours is how long the endpoint takes a token, whatever the issuer said.
	honours time.Duration
	issued  atomic.Int64
	born    sync.Map
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Host != "login.test" {
		if born, known := i.born.Load(r.Header.Get("Authorization")); known && time.Since(born.(time.Time)) < i.honours {
			answer(w, r)
		} else {
			echoesKey(w, r)
		}
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if r.FormValue("client_secret") != clientSecret || r.FormValue("scope") != "chat read" || r.FormValue("audience") != "llm" {
		refuse(http.StatusUnauthorized, `{"error":"invalid_client","error_description":"not `+r.FormValue("client_secret")+`"}`)(w, r)
		return
	}
	time.Sleep(3 * time.Second)
	token := fmt.Sprint("issued-token-", i.issued.Add(1))
	i.born.Store("Bearer "+token, time.Now())
	fmt.Fprintf(w, `{"access_token":%q,"expires_in":%d}`, token, int(i.life.Seconds()))
}

func oauthClient(t *testing.T, handler http.HandlerFunc, secret string) *Client {
	return serve(t, handler).client(t, suite.Endpoint{OAuth: &suite.OAuth{
		TokenURL: "http://login.test/token", ClientID: "gate", ClientSecretEnv: "SECRET", Scopes: []string{"chat", "read"}, Params: map[string]string{"audience": "llm"},
	}}, "", map[string]string{"SECRET": secret})
}

func TestATokenIsFetchedOutsideTheTimedSpan(t *testing.T) {
	for name, test := range map[string]struct {
		life, honours time.Duration
		want          string
		tokens        int64
	}{
		"it lasts":      {time.Hour, time.Hour, "0 1 2 3 4 5 6 7", 1},
		"it expires":    {11 * time.Second, 11 * time.Second, "0 1 2 3 4 5 6 7", 2},
		"it is revoked": {time.Hour, time.Second, "0 1 2 3 4 5:resent 5 6 7", 2},
	} {
		inBubble(t, name, func(t *testing.T) {
			server := &issuer{life: test.life, honours: test.honours}
			rows, err := collect(t.Context(), Plan{Runs: 7, Head: oauthClient(t, server.ServeHTTP, clientSecret)})
			if err != nil || outline(rows) != test.want || server.issued.Load() != test.tokens {
				t.Fatalf("got %s with %d tokens, %v", outline(rows), server.issued.Load(), err)
			}
			for _, row := range rows {
				if row.OK && (row.TTFT.Value != 200 || row.FirstByte.Value != 200 || row.ConnReused.Value == row.Cold) {
					t.Errorf("run %d shows the token's request: %+v", row.Run, row)
				}
			}
		})
	}
}

func TestRefusalsThatRecurAreForgivenOnlyIfTheTokenExpired(t *testing.T) {
	for says, want := range map[string]string{"no such user": "0 1 2:resent 2 3 4:http 5", "token expired": "0 1 2:resent 2 3 4:resent 4 5"} {
		inBubble(t, says, func(t *testing.T) {
			login, model := &issuer{life: time.Hour}, inTurn(answer, answer, refuse(http.StatusUnauthorized, says))
			client := oauthClient(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Host == "login.test" {
					login.ServeHTTP(w, r)
				} else {
					model(w, r)
				}
			}, clientSecret)
			if rows, err := collect(t.Context(), Plan{Runs: 5, Head: client}); err != nil || outline(rows) != want {
				t.Errorf("got %s, %v", outline(rows), err)
			}
		})
	}
}

func TestRequestsThatAreRefusedTogetherShareOneNewToken(t *testing.T) {
	inBubble(t, "", func(t *testing.T) {
		server := &issuer{life: time.Hour, honours: time.Minute}
		client := oauthClient(t, server.ServeHTTP, clientSecret)
		mustSend(t, client, question)
		time.Sleep(time.Minute)
		var requests sync.WaitGroup
		for range 20 {
			requests.Go(func() {
				if _, failure := client.Send(t.Context(), question); failure != nil && !failure.NotTakenUp() {
					t.Error(failure)
				}
			})
		}
		requests.Wait()
		if mustSend(t, client, question); server.issued.Load() != 2 {
			t.Errorf("%d tokens were issued", server.issued.Load())
		}
	})
}

func TestARoundWithoutAUsableTokenStopsWithTheMend(t *testing.T) {
	elsewhere := func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "login.test" {
			t.Errorf("a request reached %s", r.Host)
		}
		withHeaders(refuse(http.StatusTemporaryRedirect, ""), "Location", "http://other.test/token")(w, r)
	}
	for name, test := range map[string]struct {
		handler      http.HandlerFunc
		secret, want string
	}{
		"a wrong secret":   {(&issuer{}).ServeHTTP, "another-secret-altogether", "the secret in SECRET"},
		"a wrong audience": {(&issuer{life: time.Hour}).ServeHTTP, clientSecret, "oauth in [endpoint], with its scopes"},
		"a redirect":       {elsewhere, clientSecret, "HTTP 307); check token_url"},
		"a page, not JSON": {refuse(http.StatusOK, "<html>issued-token-1"), clientSecret, "check token_url"},
		"a failing issuer": {refuse(http.StatusBadGateway, "issued-token-1"), clientSecret, "HTTP 502"},
	} {
		inBubble(t, name, func(t *testing.T) {
			rows, err := collect(t.Context(), Plan{Head: oauthClient(t, test.handler, test.secret)})
			if len(rows) > 4 {
				t.Errorf("got %s", outline(rows))
			}
			testkit.WantIn(t, fmt.Sprint(err), test.want)
			testkit.WantNotIn(t, fmt.Sprint(err), test.secret, "issued-token")
		})
	}
}
