package export

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/render"
)

// A message is the protobuf encoding of some fields. The few that OTLP's metrics need are written
// here, since its library would add over a megabyte to the image. The test decodes them with that library.
type message []byte

// The wire types.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
)

func (m message) key(field, wire uint64) message { return binary.AppendUvarint(m, field<<3|wire) }

func (m message) varint(field, value uint64) message {
	return binary.AppendUvarint(m.key(field, wireVarint), value)
}

func (m message) fixed(field, value uint64) message {
	return binary.LittleEndian.AppendUint64(m.key(field, wireFixed64), value)
}

func (m message) double(field uint64, value float64) message {
	return m.fixed(field, math.Float64bits(value))
}

func (m message) time(field uint64, at time.Time) message {
	return m.fixed(field, uint64(at.UnixNano()))
}

func (m message) nested(field uint64, inner message) message {
	return append(binary.AppendUvarint(m.key(field, wireBytes), uint64(len(inner))), inner...)
}

// text mends invalid UTF-8, for which a collector would refuse the whole body.
func (m message) text(field uint64, text string) message {
	return m.nested(field, message(strings.ToValidUTF8(text, "\ufffd")))
}

func (m message) attributes(field uint64, labels []render.Label) message {
	const key, value, stringValue = 1, 2, 1
	for _, label := range labels {
		m = m.nested(field, message{}.text(key, label.Name).nested(value, message{}.text(stringValue, label.Value)))
	}
	return m
}

// A batch is one ExportMetricsServiceRequest. The constants below are the field numbers of opentelemetry-proto.
type batch struct {
	resource []render.Label
	gauges   []render.Gauge
	requests *Requests
	now      time.Time
	delta    bool
}

func (b batch) encode() message {
	const resourceMetrics, resource, attributes, scopeMetrics, scope, scopeName, metrics = 1, 1, 1, 2, 1, 1, 2
	scoped := message{}.nested(scope, message{}.text(scopeName, "tokenlag"))
	for _, gauge := range b.gauges {
		scoped = scoped.nested(metrics, b.gauge(gauge))
	}
	for _, instrument := range instruments {
		if series := b.requests.series[instrument]; len(series) > 0 {
			scoped = scoped.nested(metrics, b.histogram(instrument, series))
		}
	}
	return message{}.nested(resourceMetrics, message{}.nested(resource, message{}.attributes(attributes, b.resource)).nested(scopeMetrics, scoped))
}

func describe(name, help, unit string) message {
	const nameField, description, unitField = 1, 2, 3
	return message{}.text(nameField, name).text(description, help).text(unitField, unit)
}

// gauge dates its points now, because most stores refuse a value that is an hour old.
func (b batch) gauge(gauge render.Gauge) message {
	const gaugeField, dataPoints, timeField, asDouble, attributes = 5, 1, 3, 4, 7
	var points message
	for _, point := range gauge.Points {
		points = points.nested(dataPoints, message{}.time(timeField, b.now).double(asDouble, point.Value).attributes(attributes, point.Labels))
	}
	return describe(gauge.Name, gauge.Help, string(gauge.Unit)).nested(gaugeField, points)
}

func (b batch) histogram(instrument *instrument, series []*histogram) message {
	const histogramField, dataPoints, temporality, delta, cumulative = 9, 1, 2, 1, 2
	const start, timeField, count, sum, bucketCounts, bounds, attributes, least, most = 2, 3, 4, 5, 6, 7, 9, 11, 12
	began := b.requests.began
	if began.Unix() <= 0 || began.After(b.now) {
		began = b.now
	}
	var packedBounds message
	for _, bound := range instrument.bounds {
		packedBounds = binary.LittleEndian.AppendUint64(packedBounds, math.Float64bits(bound))
	}
	var points message
	for _, h := range series {
		var packedCounts message
		for _, n := range h.buckets {
			packedCounts = binary.LittleEndian.AppendUint64(packedCounts, n)
		}
		points = points.nested(dataPoints, message{}.time(start, began).time(timeField, b.now).fixed(count, h.count).double(sum, h.sum).
			nested(bucketCounts, packedCounts).nested(bounds, packedBounds).attributes(attributes, h.labels).double(least, h.least).double(most, h.most))
	}
	kind := uint64(cumulative)
	if b.delta {
		kind = delta
	}
	return describe(instrument.name, instrument.help, instrument.unit).nested(histogramField, points.varint(temporality, kind))
}

// rejectedPoints reads partial_success.rejected_data_points, each the first field of its message, from a collector's answer.
func rejectedPoints(answer []byte) int {
	if len(answer) == 0 || answer[0] != 1<<3|wireBytes {
		return 0
	}
	_, size := binary.Uvarint(answer[1:])
	inner := answer[1+max(size, 0):]
	if len(inner) == 0 || inner[0] != 1<<3|wireVarint {
		return 0
	}
	rejected, _ := binary.Uvarint(inner[1:])
	return int(min(rejected, math.MaxInt32))
}
