package trace

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	otlp "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func zipped(t *testing.T, plain []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write(plain)
	testkit.Must(t, err)
	testkit.Must(t, writer.Close())
	return out.Bytes()
}

func TestTheReceiverTakesWhatExportersSend(t *testing.T) {
	id := strings.Repeat("ab", 16)
	span := &otlp.Span{TraceId: bytes.Repeat([]byte{0xab}, 16), SpanId: []byte("12345678"), Name: "rerank", StartTimeUnixNano: 1, EndTimeUnixNano: 6}
	binary, err := proto.Marshal(&otlp.TracesData{ResourceSpans: []*otlp.ResourceSpans{{ScopeSpans: []*otlp.ScopeSpans{{Spans: []*otlp.Span{span}}}}}})
	testkit.Must(t, err)
	text := []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"` + id + `","spanId":"01","name":"rerank",
		"startTimeUnixNano":"1","endTimeUnixNano":"6","attributes":[{"key":"prompt","value":{"stringValue":"secret"}}]}]}]}]}`)
	for name, c := range map[string]struct {
		kind, encoding string
		body           []byte
		status, spans  int
	}{
		"protobuf":       {"x-protobuf", "", binary, http.StatusOK, 1},
		"gzip":           {"x-protobuf", "gzip", zipped(t, binary), http.StatusOK, 1},
		"JSON":           {"json; charset=utf-8", "", text, http.StatusOK, 1},
		"nothing":        {"x-protobuf", "", nil, http.StatusOK, 0},
		"cut JSON":       {"json", "", text[:len(text)-9], http.StatusBadRequest, 0},
		"cut protobuf":   {"x-protobuf", "", binary[:20], http.StatusBadRequest, 0},
		"over the limit": {"json", "gzip", zipped(t, append(text, bytes.Repeat([]byte(" "), maxExportBytes)...)), http.StatusBadRequest, 0},
	} {
		request := httptest.NewRequest(http.MethodPost, "/v1/traces", bytes.NewReader(c.body))
		request.Header.Set("Content-Type", "application/"+c.kind)
		request.Header.Set("Content-Encoding", c.encoding)
		receiver, response := NewReceiver(), httptest.NewRecorder()
		receiver.ServeHTTP(response, request)
		receiver.View(func(set *Set) {
			if response.Code != c.status || set.Spans() != c.spans {
				t.Fatalf("%s: HTTP %d and %d spans: %s", name, response.Code, set.Spans(), response.Body)
			}
			if c.spans > 0 && (set.Find(id).Spans[0].End != 6 || len(set.Find(id).Spans[0].Attributes) > 0) {
				t.Errorf("%s: got %+v", name, set.Find(id))
			}
		})
	}
}
