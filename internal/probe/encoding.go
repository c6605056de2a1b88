package probe

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

var errUnknownEncoding = errors.New("its Content-Encoding is not gzip or deflate")

// askForCompression leaves an Accept-Encoding among the suite's headers as it is.
func (c *Client) askForCompression(request *http.Request) {
	if c.compression && request.Header.Get("Accept-Encoding") == "" {
		request.Header.Set("Accept-Encoding", "gzip")
	}
}

// decompressed undoes a compression, asked for or not, as the bytes arrive.
func decompressed(body io.Reader, encoding string) (io.Reader, error) {
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "gzip", "x-gzip":
		return &gzipMembers{source: bufio.NewReader(body), between: true}, nil
	case "deflate":
		return zlib.NewReader(body)
	case "br", "zstd", "compress":
		return nil, errUnknownEncoding
	default: // Hand-written servers put all sorts here, such as "none" or "utf-8".
		return body, nil
	}
}

// gzipMembers reads gzip members one at a time. Left to itself, gzip.Reader waits
// for the next member's header before it returns the end of this one.
type gzipMembers struct {
	source  *bufio.Reader
	member  gzip.Reader
	between bool
}

func (g *gzipMembers) Read(buffer []byte) (int, error) {
	if g.between {
		if err := g.member.Reset(g.source); err != nil {
			return 0, err
		}
		g.member.Multistream(false)
	}
	n, err := g.member.Read(buffer)
	g.between = errors.Is(err, io.EOF)
	if g.between {
		return n, nil
	}
	return n, err
}

// encodingFailure is nil unless err came from decompressing.
func encodingFailure(err error) *Failure {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	for _, known := range []error{errUnknownEncoding, gzip.ErrHeader, gzip.ErrChecksum, zlib.ErrHeader, zlib.ErrChecksum} {
		corrupt = corrupt || errors.Is(err, known)
	}
	if !corrupt {
		return nil
	}
	return &Failure{
		kind: ledger.ErrorStream, cause: causeServer, Err: err,
		what: "the response is compressed and cannot be read (" + err.Error() + ")",
		mend: "turn compression off for this route",
	}
}
