package trace

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	otlp "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// maxExportBytes bounds one export, after decompression. The Collector's own default is 20 MiB.
const maxExportBytes = 32 << 20

// A Receiver gathers the spans that an app exports over OTLP/HTTP, as protobuf or JSON. It keeps no attribute.
type Receiver struct {
	mutex sync.Mutex
	set   *Set
}

// NewReceiver returns one without spans.
func NewReceiver() *Receiver { return &Receiver{set: NewSet(nil)} }

// View lends out the spans so far. No export is taken in meanwhile.
func (r *Receiver) View(look func(*Set)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	look(r.set)
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	contentType := request.Header.Get("Content-Type")
	isJSON := strings.Contains(contentType, "json")
	export, err := readExport(w, request, isJSON)
	if err == nil {
		r.View(func(set *Set) { err = set.newDecoder().walk(gjson.ParseBytes(export), origin{process: &Process{}}, 0) })
	}
	switch {
	case err != nil:
		http.Error(w, "tokenlag cannot read this export of traces: "+err.Error(), http.StatusBadRequest)
	case isJSON:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}") // An exporter that has left needs no answer.
	default:
		w.Header().Set("Content-Type", "application/x-protobuf")
	}
}

// readExport returns the request's body as JSON.
func readExport(w http.ResponseWriter, request *http.Request, isJSON bool) (export []byte, err error) {
	body := request.Body
	if request.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	if export, err = io.ReadAll(http.MaxBytesReader(w, body, maxExportBytes)); err != nil {
		return nil, err
	}
	if isJSON && !json.Valid(export) {
		return nil, errors.New("it is not JSON")
	}
	if isJSON {
		return export, nil
	}
	var traces otlp.TracesData
	if err := proto.Unmarshal(export, &traces); err != nil {
		return nil, err
	}
	return protojson.Marshal(&traces)
}
