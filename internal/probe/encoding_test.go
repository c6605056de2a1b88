package probe

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A zipper is a proxy's compressor, which holds the stream back unless it flushes.
type zipper struct {
	http.ResponseWriter
	packed  *gzip.Writer
	flushes bool
}

func (z zipper) Write(plain []byte) (int, error) { return z.packed.Write(plain) }

func (z zipper) Flush() {
	if z.flushes {
		_ = z.packed.Flush()
	}
	z.ResponseWriter.(http.Flusher).Flush()
}

func gzipWhenAsked(flushes bool, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept-Encoding") == "gzip" {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			defer packed.Close()
			w = zipper{w, packed, flushes}
		}
		handler(w, r)
	}
}

func TestATokenIsStampedWhenItCanBeRead(t *testing.T) {
	for _, c := range []struct {
		asks, flushes bool
		chunks        string
	}{{false, false, "[200,220]"}, {true, true, "[200,220]"}, {true, false, "[220,220]"}} {
		inBubble(t, fmt.Sprintf("%+v", c), func(t *testing.T) {
			client := clientFor(t, suite.Endpoint{Compression: c.asks}, gzipWhenAsked(c.flushes, answer))
			mustSend(t, client, question)
			checkRow(t, mustSend(t, client, question), `{"chunks_ms":`+c.chunks+`,"conn_reused":true,"request_sha":"`+question.Work().RequestSHA()+`"}`)
		})
	}
}

func TestAStreamThatUnpacksWithoutEndIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endless := func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			for spaces := []byte(strings.Repeat(" ", 1<<20)); r.Context().Err() == nil; w.(http.Flusher).Flush() {
				_, _ = w.Write(spaces)
			}
		}
		row, _ := clientFor(t, suite.Endpoint{Compression: true}, gzipWhenAsked(true, endless)).Send(t.Context(), question)
		if row.Error != ledger.ErrorTooLarge {
			t.Errorf("the request ended as %q", row.Error)
		}
	})
}
