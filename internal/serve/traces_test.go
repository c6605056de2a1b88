package serve

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestASideIsToldWhereItsTracesGo(t *testing.T) {
	var one side
	testkit.Must(t, one.addReceiver(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })))
	defer one.closers[0]()
	_, address, _ := strings.Cut(one.env[1], "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=")
	response, err := http.Post(address, "application/x-protobuf", nil)
	testkit.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted || !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Errorf("%s answered HTTP %d", address, response.StatusCode)
	}
}
