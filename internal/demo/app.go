package demo

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

var appScene = scene{
	title: "A pull request has a chat app make a title first", verdict: gate.Regression,
	comment: "tokenlag played the app's model, so this took no key and no baseline. The job would post:",
}

// checkApp sets two versions of an app side by side, each before a scripted model, as [serve] and [upstream] do.
func (d Demo) checkApp(ctx context.Context) error {
	models := map[string]*upstream.Model{}
	var urls []string
	for _, makesTitle := range []bool{false, true} {
		model, err := upstream.Start(suite.Upstream{TTFT: 40 * time.Millisecond, Gap: 5 * time.Millisecond, Tokens: 6}, d.Network)
		if err != nil {
			return err
		}
		defer model.Close()
		listener, err := d.Network.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("the demo cannot listen on loopback: %w", err)
		}
		transport := &http.Transport{DialContext: d.Network.Dial}
		defer transport.CloseIdleConnections()
		server := &http.Server{Handler: chatApp(model.URL(), transport, makesTitle)}
		defer server.Close()
		go func() { _ = server.Serve(listener) }() // If it fails, so does the first request.
		models[listener.Addr().String()] = model
		urls = append(urls, upstream.URL(listener))
	}
	choices := suite.Choices{URL: urls[1], Model: "example-large", Tag: "demo", Runs: runs}
	choices.Against.URL = urls[0]
	if err := d.choose(choices); err != nil {
		return err
	}
	behind := probe.WithUpstreams(func(server string) *upstream.Model { return models[server] })
	d.Job.ClientOptions = append(slices.Clip(d.Job.ClientOptions), behind)
	return d.check(ctx, new(baseline.File), appScene)
}

// chatApp passes each chat on to its model.
func chatApp(modelURL string, transport http.RoundTripper, makesTitle bool) http.Handler {
	address, _ := url.Parse(modelURL) // It is our own.
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if makesTitle && r.Method == http.MethodPost {
			const question = `{"model":"example-large","messages":[{"role":"user","content":"Give this chat a title."}]}`
			client := http.Client{Transport: transport}
			title, err := client.Post(modelURL+"/v1/chat/completions", "application/json", strings.NewReader(question))
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
			title.Body.Close()
		}
		// A server closes a request's body once the answer begins, which the proxy may still be reading.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
}
