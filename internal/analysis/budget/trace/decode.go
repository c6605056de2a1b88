package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxDepth bounds the wrappers around a span. OTLP inside Tempo's envelope, in an array, has nine.
const maxDepth = 24

// clockKeys are the resource attributes that tell one running process from another.
var clockKeys = []string{"service.name", "service.instance.id", "host.name", "hostname", "k8s.pod.name"}

// A decoder finds the spans in the JSON values of one file.
type decoder struct {
	set  *Set
	node func(gjson.Result) node
	pair func(gjson.Result) pair
	// spans counts those read, and unfinished those left out for want of an end.
	spans, unfinished int
}

func (s *Set) newDecoder() *decoder {
	return &decoder{set: s, node: readerOf[node](), pair: readerOf[pair]()}
}

// An origin is what the wrappers around a span say of its source.
type origin struct {
	process *Process
	// jaeger holds a Jaeger trace's processes by ID.
	jaeger map[string]*Process
}

func (d *decoder) walk(value gjson.Result, from origin, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("it nests more than %d levels deep, which no trace export does", maxDepth)
	}
	if value.IsArray() {
		for _, element := range value.ForEach {
			if err := d.walk(element, from, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	node := d.node(value)
	from = d.refine(from, &node)
	if first(node.SpanID, node.StartTimeUnixNano).Exists() || node.Name.Exists() && node.StartTime.Exists() {
		return d.span(&node, from)
	}
	for _, inner := range node.wrapped() {
		if inner.Type == gjson.JSON {
			if err := d.walk(inner, from, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) refine(from origin, node *node) origin {
	if node.Resource.IsObject() {
		from.process = d.process("", d.node(node.Resource).Attributes)
	} else if node.Resource.IsArray() {
		from.process = d.process("", node.Resource)
	}
	if node.Process.IsObject() {
		from.process = d.jaegerProcess(node.Process)
	}
	if node.Processes.IsObject() {
		from.jaeger = map[string]*Process{}
		for id, process := range node.Processes.ForEach {
			from.jaeger[id.Str] = d.jaegerProcess(process)
		}
	}
	return from
}

func (d *decoder) jaegerProcess(process gjson.Result) *Process {
	node := d.node(process)
	return d.process(textOf(node.ServiceName), node.Tags)
}

func (d *decoder) process(service string, source gjson.Result) *Process {
	kept := d.attributes(nil, source, func(key string) bool { return d.wanted(key) || slices.Contains(clockKeys, key) })
	clock := service
	for _, key := range clockKeys {
		clock += "\x00" + kept[key]
	}
	return &Process{Clock: clock, Attributes: kept}
}

func (d *decoder) wanted(key string) bool { return d.set.keep[key] }

func (d *decoder) span(node *node, from origin) error {
	context := d.node(first(node.Context, node.SpanContext))
	span := Span{
		ID:      canonicalID(cmp.Or(node.SpanID.String(), context.SpanID.String())),
		Name:    textOf(node.Name, node.OperationName),
		Process: cmp.Or(from.jaeger[node.ProcessID.String()], from.process),
	}
	traceID := canonicalID(cmp.Or(node.TraceID.String(), context.TraceID.String()))
	var err error
	switch {
	case traceID == "":
		err = errors.New("has no trace ID")
	case node.OperationName.Exists():
		err = d.fillJaeger(&span, node)
	default:
		err = d.fillOTLP(&span, node)
	}
	if err != nil {
		return fmt.Errorf("the span %.80q %w", span.Name, err)
	}
	if span.End < span.Start {
		d.unfinished++
		return nil
	}
	d.spans++
	d.set.add(traceID, span)
	if d.set.spans > maxSpans {
		return fmt.Errorf("the traces hold more than the limit of %d spans; export a shorter time", maxSpans)
	}
	return nil
}

var errNoStart = errors.New("has no start time that can be read")

// fillOTLP also reads the flat spans of Phoenix and the SDKs' console exporters, which differ only in names.
func (d *decoder) fillOTLP(span *Span, node *node) error {
	var ok bool
	if span.Start, ok = nanoseconds(first(node.StartTimeUnixNano, node.StartTime), time.Nanosecond); !ok {
		return errNoStart
	}
	span.End = -1
	if end := first(node.EndTimeUnixNano, node.EndTime); end.Exists() {
		if span.End, ok = nanoseconds(end, time.Nanosecond); !ok {
			return errors.New("has an end time that cannot be read")
		}
	}
	span.Parent = canonicalID(cmp.Or(first(node.ParentSpanID, node.ParentID).String(), d.node(node.Parent).SpanID.String()))
	span.setKind(first(node.Kind, node.SpanKind).String())
	span.Attributes = d.attributes(nil, node.Attributes, d.wanted)
	for event := range d.nodes(node.Events) {
		if at, ok := nanoseconds(first(event.TimeUnixNano, event.Timestamp, event.Time), time.Nanosecond); ok {
			span.Events = append(span.Events, Event{Name: textOf(event.Name), Time: at})
		}
		span.Attributes = d.attributes(span.Attributes, event.Attributes, d.wanted)
	}
	return nil
}

func (d *decoder) fillJaeger(span *Span, node *node) error {
	var ok bool
	if span.Start, ok = nanoseconds(node.StartTime, time.Microsecond); !ok {
		return errNoStart
	}
	duration, ok := nanoseconds(node.Duration, time.Microsecond)
	if !ok || span.Start+duration > maxTime {
		return errors.New("has no duration that can be read")
	}
	span.End = span.Start + duration
	span.Parent = canonicalID(node.ParentSpanID.String())
	for reference := range d.nodes(node.References) {
		follows := strings.EqualFold(reference.RefType.Str, "FOLLOWS_FROM")
		if span.Parent == "" || span.Detached && !follows {
			span.Parent, span.Detached = canonicalID(reference.SpanID.String()), follows
		}
	}
	const kindTag = "span.kind"
	span.Attributes = d.attributes(nil, node.Tags, func(key string) bool { return key == kindTag || d.wanted(key) })
	span.setKind(span.Attributes[kindTag])
	for log := range d.nodes(node.Logs) {
		fields := d.attributes(nil, log.Fields, func(key string) bool { return key == "event" })
		if at, ok := nanoseconds(log.Timestamp, time.Microsecond); ok && fields != nil {
			span.Events = append(span.Events, Event{Name: fields["event"], Time: at})
		}
		span.Attributes = d.attributes(span.Attributes, log.Fields, d.wanted)
	}
	return nil
}

// setKind reads OTLP's number for a kind, or its name with any prefix.
func (s *Span) setKind(kind string) {
	kind = strings.ToLower(kind)
	s.Calls = kind == "3" || strings.HasSuffix(kind, "client")
	s.Detached = s.Detached || kind == "5" || strings.HasSuffix(kind, "consumer")
}
