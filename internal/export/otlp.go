package export

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Push sends the gauges and the requests' histograms as OTLP over HTTP, and returns a sentence that says so.
func (o OTLP) Push(ctx context.Context, gauges []render.Gauge, requests *Requests) (string, error) {
	to, err := o.destination()
	if err != nil {
		return "", err
	}
	resource, err := o.resource()
	if err != nil {
		return "", err
	}
	temporality := strings.ToLower(o.variable("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE"))
	delta := temporality == "delta" || temporality == "lowmemory"
	figures := batch{resource: resource, gauges: gauges, requests: requests, now: time.Now(), delta: delta}
	body, err := figures.encode()
	if err != nil {
		return "", err
	}
	if strings.EqualFold(o.option("COMPRESSION"), "gzip") {
		to.header.Set("Content-Encoding", "gzip")
		body = compress(body)
	}
	shown := safe.URL(to.address, o.Secrets()...)
	answer, err := to.post(ctx, body)
	if err != nil {
		return "", fmt.Errorf("%w (%s)", err, shown)
	}
	if rejected := rejectedPoints(answer); rejected > 0 {
		return "", fmt.Errorf("the collector rejected %s; its log says why (%s)", words.Plural(rejected, "value"), shown)
	}
	return "Sent the figures to " + shown, nil
}

func compress(body []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(body) // a Buffer cannot fail
	_ = writer.Close()
	return compressed.Bytes()
}
