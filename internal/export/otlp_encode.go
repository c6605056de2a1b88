package export

import (
	"strings"
	"time"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	metrics "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	"google.golang.org/protobuf/proto"

	"github.com/tokenlag/tokenlag/internal/render"
)

// A batch is what one push sends.
type batch struct {
	resource []render.Label
	gauges   []render.Gauge
	requests *Requests
	// now dates every point, because most stores refuse a value that is an hour old.
	now   time.Time
	delta bool
}

func (b batch) encode() ([]byte, error) {
	scope := &metrics.ScopeMetrics{Scope: &common.InstrumentationScope{Name: "tokenlag"}}
	for _, gauge := range b.gauges {
		scope.Metrics = append(scope.Metrics, b.gauge(gauge))
	}
	for _, instrument := range instruments {
		if len(b.requests.series[instrument]) > 0 {
			scope.Metrics = append(scope.Metrics, b.histogram(instrument))
		}
	}
	return proto.Marshal(&collector.ExportMetricsServiceRequest{ResourceMetrics: []*metrics.ResourceMetrics{{
		Resource:     &resource.Resource{Attributes: attributes(b.resource)},
		ScopeMetrics: []*metrics.ScopeMetrics{scope},
	}}})
}

func (b batch) gauge(gauge render.Gauge) *metrics.Metric {
	data := new(metrics.Gauge)
	for _, point := range gauge.Points {
		data.DataPoints = append(data.DataPoints, &metrics.NumberDataPoint{
			Attributes:   attributes(point.Labels),
			TimeUnixNano: uint64(b.now.UnixNano()),
			Value:        &metrics.NumberDataPoint_AsDouble{AsDouble: point.Value},
		})
	}
	return &metrics.Metric{Name: gauge.Name, Description: gauge.Help, Unit: string(gauge.Unit), Data: &metrics.Metric_Gauge{Gauge: data}}
}

func (b batch) histogram(of *instrument) *metrics.Metric {
	began := b.requests.began
	if began.Unix() <= 0 || began.After(b.now) {
		began = b.now
	}
	data := &metrics.Histogram{AggregationTemporality: metrics.AggregationTemporality_AGGREGATION_TEMPORALITY_CUMULATIVE}
	if b.delta {
		data.AggregationTemporality = metrics.AggregationTemporality_AGGREGATION_TEMPORALITY_DELTA
	}
	for _, h := range b.requests.series[of] {
		data.DataPoints = append(data.DataPoints, &metrics.HistogramDataPoint{
			Attributes:        attributes(h.labels),
			StartTimeUnixNano: uint64(began.UnixNano()),
			TimeUnixNano:      uint64(b.now.UnixNano()),
			ExplicitBounds:    h.bounds,
			BucketCounts:      h.buckets,
			Count:             h.count,
			Sum:               &h.sum,
			Min:               &h.least,
			Max:               &h.most,
		})
	}
	return &metrics.Metric{Name: of.name, Description: of.help, Unit: of.unit, Data: &metrics.Metric_Histogram{Histogram: data}}
}

// attributes mends invalid UTF-8, which protobuf refuses.
func attributes(labels []render.Label) []*common.KeyValue {
	var pairs []*common.KeyValue
	for _, label := range labels {
		value := &common.AnyValue_StringValue{StringValue: strings.ToValidUTF8(label.Value, "\ufffd")}
		pairs = append(pairs, &common.KeyValue{Key: strings.ToValidUTF8(label.Name, "\ufffd"), Value: &common.AnyValue{Value: value}})
	}
	return pairs
}

// rejectedPoints is 0 also for an answer in another format: its status has said that the body arrived.
func rejectedPoints(answer []byte) int {
	var response collector.ExportMetricsServiceResponse
	if proto.Unmarshal(answer, &response) != nil {
		return 0
	}
	return int(response.GetPartialSuccess().GetRejectedDataPoints())
}
