package upstream

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
)

// A relay passes calls on to a real model, and times them.
type relay struct {
	target    *url.URL
	transport *http.Transport
	proxy     *httputil.ReverseProxy
	prefixes  prefixes
	record    *record
}

// keptConnections spares the calls of a load test a new handshake each.
const keptConnections = 1024

func newRelay(address string, network Network, record *record) (*relay, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("url in [upstream] is no URL") // The error would quote it, and it may hold a key.
	}
	r := &relay{target: target, record: record, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: network.Dial, ForceAttemptHTTP2: true,
		DisableCompression: true, MaxIdleConnsPerHost: keptConnections, IdleConnTimeout: 90 * time.Second,
	}}
	r.proxy = &httputil.ReverseProxy{
		Rewrite: r.rewrite, Transport: r.transport, BufferPool: &buffers{}, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, in *http.Request, err error) {
			if in.Context().Err() == nil {
				refuse(w, http.StatusBadGateway, "tokenlag's relay got no answer from the url in [upstream]: "+err.Error())
			}
		},
	}
	return r, nil
}

var (
	leadingVersion = regexp.MustCompile(`^/v\d\w*/`)
	anyVersion     = regexp.MustCompile(`/v\d\w*(/|$)`)
)

// pathAt joins a call's path to the model's base URL. Either may name the API's version, and the base URL's word counts.
func pathAt(base, path string, known bool) string {
	base = strings.TrimSuffix(base, "/")
	switch {
	case anyVersion.MatchString(base):
		return base + leadingVersion.ReplaceAllString(path, "/")
	case known && strings.Count(path, "/") == 1: // The AI SDK expects the version in ANTHROPIC_BASE_URL, and Anthropic's own does not.
		return base + "/v1" + path
	default:
		return base + path
	}
}

func (r *relay) rewrite(call *httputil.ProxyRequest) {
	in, out := call.In, call.Out
	known := routeOf(in) != nil
	out.Host = ""
	out.URL = &url.URL{
		Scheme: r.target.Scheme, Host: r.target.Host,
		Path: pathAt(r.target.Path, in.URL.Path, known), RawPath: pathAt(r.target.EscapedPath(), in.URL.EscapedPath(), known),
		RawQuery: cmp.Or(in.URL.RawQuery, r.target.RawQuery),
	}
	if in.URL.RawQuery != "" && r.target.RawQuery != "" {
		out.URL.RawQuery += "&" + r.target.RawQuery
	}
	// ReverseProxy drops these.
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values := in.Header[name]; values != nil {
			out.Header[name] = values
		}
	}
	// The first token cannot be found in an answer that is compressed.
	if known {
		out.Header.Del("Accept-Encoding")
	}
	// The transport sends a body that it knows to be in memory with the headers, in one write.
	if out.Body != nil && in.GetBody != nil {
		out.Body, _ = in.GetBody()
	}
}

// buffers spares each call a new one, and the collections that those would bring.
type buffers struct{ pool sync.Pool }

const bufferBytes = 8 << 10

func (b *buffers) Get() []byte {
	if kept, found := b.pool.Get().(*[bufferBytes]byte); found {
		return kept[:]
	}
	return make([]byte, bufferBytes)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferBytes]byte)(buffer)) }

func (r *relay) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	if isControl(in) {
		r.proxy.ServeHTTP(w, in)
		return
	}
	route := routeOf(in)
	answer := &tap{ResponseWriter: w, route: route, entry: r.record.begin(in, route), began: time.Now()}
	readPrompt := func() {}
	// This is deferred because the proxy panics to cut off an answer that the model cut off.
	defer func() {
		left := time.Now()
		readPrompt()
		answer.conclude(left, in.Context().Err() != nil)
	}()
	// The body is read first, since a server closes it once the answer begins.
	body, err := readBody(w, in)
	if err != nil {
		refuse(answer, statusOf(err), err.Error())
		return
	}
	// The prompt is read while the model works, so that it delays nothing.
	readPrompt = sync.OnceFunc(func() { r.notePrompt(answer.entry, route, body, in) })
	trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { go readPrompt() }}
	out := in.WithContext(httptrace.WithClientTrace(in.Context(), trace))
	out.Body = io.NopCloser(bytes.NewReader(body))
	// With this, a kept connection that the model has closed is replaced before anything is sent.
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.proxy.ServeHTTP(answer, out)
}

func (r *relay) notePrompt(entry entry, route *route, body []byte, in *http.Request) {
	if route == nil {
		return
	}
	asked, err := route.parse(body, in)
	if err != nil {
		return // The model says what is wrong with it.
	}
	entry.note(func(call *Call) { call.Estimated = true }) // It is, until the answer gives its counts.
	entry.notePrompt(asked, r.prefixes.see(route, asked))
}
