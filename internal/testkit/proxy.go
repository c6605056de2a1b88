package testkit

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
)

// Proxy passes each request on to an address. A nil transport is the default one.
//
// It reads each body first. A server closes a request's body once the answer begins, and a proxy
// that was still reading it then cuts the answer off.
func Proxy(address string, transport http.RoundTripper) http.Handler {
	target, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		passed := r.Clone(r.Context())
		passed.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, passed)
	})
}
