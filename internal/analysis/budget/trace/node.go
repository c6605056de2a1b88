package trace

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A node is any object of an export, with the keys of every format. They are found in any
// spelling: traceId, traceID and trace_id are all TraceID.
type node struct {
	ResourceSpans, ScopeSpans, Spans, Batches, InstrumentationLibrarySpans, Trace, Data, Result, Traces gjson.Result

	Resource, Process, Processes, ProcessID, ServiceName                              gjson.Result
	TraceID, SpanID, Context, SpanContext, ParentSpanID, ParentID, Parent, References gjson.Result
	Name, OperationName, Kind, SpanKind, RefType                                      gjson.Result
	StartTimeUnixNano, StartTime, EndTimeUnixNano, EndTime, Duration                  gjson.Result
	Attributes, Tags, Events, Logs, Fields, TimeUnixNano, Timestamp, Time             gjson.Result
}

// wrapped returns the values in which the formats nest their spans.
func (n *node) wrapped() []gjson.Result {
	return []gjson.Result{
		n.ResourceSpans, n.ScopeSpans, n.Spans, // OTLP
		n.Batches, n.InstrumentationLibrarySpans, n.Trace, // Tempo
		n.Data, n.Result, n.Traces, // Jaeger and Phoenix
	}
}

// A pair is an attribute in a list, or its typed value.
type pair struct {
	Key, Value, StringValue, IntValue, DoubleValue, BoolValue gjson.Result
}

// readerOf returns a function that reads an object into a T, and anything else as the zero T.
func readerOf[T node | pair]() func(gjson.Result) T {
	var fields, zero T
	read := new(loosejson.Decoder).Reader(&fields)
	return func(object gjson.Result) T {
		fields = zero
		_, _ = read(&object) // a gjson.Result takes any value
		return fields
	}
}

// first returns the first of the values that is present.
func first(values ...gjson.Result) gjson.Result {
	for _, value := range values {
		if value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// textOf returns a string that does not keep the whole document in memory.
func textOf(values ...gjson.Result) string { return strings.Clone(first(values...).String()) }

// nodes yields the objects of an array.
func (d *decoder) nodes(array gjson.Result) iter.Seq[node] {
	return func(yield func(node) bool) {
		if array.IsArray() {
			array.ForEach(func(_, value gjson.Result) bool { return yield(d.node(value)) })
		}
	}
}

// maxTime, in the year 2116, leaves room to add two times without overflow.
const maxTime = 1<<62 - 1

// nanoseconds reads a count of units, quoted or not, or a date. Whole numbers do
// not pass through a float, which would round today's nanoseconds to 256.
func nanoseconds(value gjson.Result, unit time.Duration) (int64, bool) {
	text := value.Raw
	if value.Type == gjson.String {
		text = strings.TrimSpace(value.Str)
	}
	if count, err := strconv.ParseInt(text, 10, 64); err == nil {
		return count * int64(unit), count >= 0 && count <= maxTime/int64(unit)
	}
	if count, err := strconv.ParseFloat(text, 64); err == nil {
		count *= float64(unit)
		return int64(count), count >= 0 && count < maxTime
	}
	date, ok := textfile.ParseTime(text)
	return date.UnixNano(), ok && date.Unix() >= 0 && date.Before(time.Unix(0, maxTime))
}

// attributes copies the wanted ones into kept, which it makes when needed. They
// come as a list of keys and values, or as one object.
func (d *decoder) attributes(kept map[string]string, source gjson.Result, wanted func(key string) bool) map[string]string {
	isList := source.IsArray()
	for key, value := range source.ForEach {
		if isList {
			pair := d.pair(value)
			key, value = pair.Key, pair.Value
		}
		if !wanted(key.Str) {
			continue
		}
		if text := d.scalar(value); text != "" {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[strings.Clone(key.Str)] = strings.Clone(text)
		}
	}
	return kept
}

// scalar unwraps a typed value. It is empty for a list or a map.
func (d *decoder) scalar(value gjson.Result) string {
	if value.IsObject() {
		typed := d.pair(value)
		value = first(typed.StringValue, typed.IntValue, typed.DoubleValue, typed.BoolValue, typed.Value)
	}
	if value.Type == gjson.JSON {
		return ""
	}
	return strings.TrimSpace(value.String())
}
