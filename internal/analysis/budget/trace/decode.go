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

// wrappers are the keys under which the formats nest their spans.
var wrappers = []string{
	"resourceSpans", "scopeSpans", "spans", // OTLP
	"batches", "instrumentationLibrarySpans", "trace", // Tempo
	"data", "result", "traces", // Jaeger and Phoenix
}

// clockKeys are the resource attributes that tell one running process from another.
var clockKeys = []string{"service.name", "service.instance.id", "host.name", "hostname", "k8s.pod.name"}

// A decoder finds the spans in the JSON values of one file.
type decoder struct {
	set *Set
	// spans counts those read, and unfinished those left out for want of an end.
	spans, unfinished int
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
	node := objectOf(value)
	from = d.refine(from, node)
	if node.get("spanId", "startTimeUnixNano").Exists() || node.get("name").Exists() && node.get("startTime").Exists() {
		return d.span(node, from)
	}
	for _, key := range wrappers {
		if inner := node.get(key); inner.Type == gjson.JSON {
			if err := d.walk(inner, from, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) refine(from origin, node object) origin {
	if resource := node.get("resource"); resource.IsObject() {
		from.process = d.process("", objectOf(resource).get("attributes"))
	} else if resource.IsArray() {
		from.process = d.process("", resource)
	}
	if process := node.get("process"); process.IsObject() {
		from.process = d.jaegerProcess(objectOf(process))
	}
	if processes := node.get("processes"); processes.IsObject() {
		from.jaeger = map[string]*Process{}
		for id, process := range processes.ForEach {
			from.jaeger[id.Str] = d.jaegerProcess(objectOf(process))
		}
	}
	return from
}

func (d *decoder) jaegerProcess(node object) *Process {
	return d.process(node.text("serviceName"), node.get("tags"))
}

func (d *decoder) process(service string, source gjson.Result) *Process {
	kept := attributes(nil, source, func(key string) bool { return d.wanted(key) || slices.Contains(clockKeys, key) })
	clock := service
	for _, key := range clockKeys {
		clock += "\x00" + kept[key]
	}
	return &Process{Clock: clock, Attributes: kept}
}

func (d *decoder) wanted(key string) bool { return d.set.keep[key] }

func (d *decoder) span(node object, from origin) error {
	context := objectOf(node.get("context", "spanContext"))
	span := Span{
		ID:      canonicalID(cmp.Or(node.get("spanId").String(), context.get("spanId").String())),
		Name:    node.text("name", "operationName"),
		Process: cmp.Or(from.jaeger[node.get("processId").String()], from.process),
	}
	traceID := canonicalID(cmp.Or(node.get("traceId").String(), context.get("traceId").String()))
	var err error
	switch {
	case traceID == "":
		err = errors.New("has no trace ID")
	case node.get("operationName").Exists():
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
	if d.set.add(traceID, span); d.set.spans > maxSpans {
		return fmt.Errorf("the traces hold more than the limit of %d spans; export a shorter time", maxSpans)
	}
	return nil
}

var errNoStart = errors.New("has no start time that can be read")

// fillOTLP also reads the flat spans of Phoenix and the SDKs' console exporters, which differ only in names.
func (d *decoder) fillOTLP(span *Span, node object) error {
	var ok bool
	if span.Start, ok = nanoseconds(node.get("startTimeUnixNano", "startTime"), time.Nanosecond); !ok {
		return errNoStart
	}
	span.End = -1
	if end := node.get("endTimeUnixNano", "endTime"); end.Exists() {
		if span.End, ok = nanoseconds(end, time.Nanosecond); !ok {
			return errors.New("has an end time that cannot be read")
		}
	}
	span.Parent = canonicalID(cmp.Or(node.get("parentSpanId", "parentId").String(), objectOf(node.get("parent")).get("spanId").String()))
	span.setKind(node.get("kind", "spanKind").String())
	span.Attributes = attributes(nil, node.get("attributes"), d.wanted)
	for event := range elements(node.get("events")) {
		if at, ok := nanoseconds(event.get("timeUnixNano", "timestamp", "time"), time.Nanosecond); ok {
			span.Events = append(span.Events, Event{Name: event.text("name"), Time: at})
		}
		span.Attributes = attributes(span.Attributes, event.get("attributes"), d.wanted)
	}
	return nil
}

func (d *decoder) fillJaeger(span *Span, node object) error {
	var ok bool
	if span.Start, ok = nanoseconds(node.get("startTime"), time.Microsecond); !ok {
		return errNoStart
	}
	duration, ok := nanoseconds(node.get("duration"), time.Microsecond)
	if !ok || span.Start+duration > maxTime {
		return errors.New("has no duration that can be read")
	}
	span.End = span.Start + duration
	span.Parent = canonicalID(node.get("parentSpanId").String())
	for reference := range elements(node.get("references")) {
		follows := strings.EqualFold(reference.get("refType").Str, "FOLLOWS_FROM")
		if span.Parent == "" || span.Detached && !follows {
			span.Parent, span.Detached = canonicalID(reference.get("spanId").String()), follows
		}
	}
	const kindTag = "span.kind"
	span.Attributes = attributes(nil, node.get("tags"), func(key string) bool { return key == kindTag || d.wanted(key) })
	span.setKind(span.Attributes[kindTag])
	for log := range elements(node.get("logs")) {
		fields := attributes(nil, log.get("fields"), func(key string) bool { return key == "event" })
		if at, ok := nanoseconds(log.get("timestamp"), time.Microsecond); ok && fields != nil {
			span.Events = append(span.Events, Event{Name: fields["event"], Time: at})
		}
		span.Attributes = attributes(span.Attributes, log.get("fields"), d.wanted)
	}
	return nil
}

// setKind reads OTLP's number for a kind, or its name with any prefix.
func (s *Span) setKind(kind string) {
	kind = strings.ToLower(kind)
	s.Calls = kind == "3" || strings.HasSuffix(kind, "client")
	s.Detached = s.Detached || kind == "5" || strings.HasSuffix(kind, "consumer")
}
