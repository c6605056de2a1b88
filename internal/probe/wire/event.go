package wire

import (
	"bytes"
	"encoding/json"
	"regexp"
	"unsafe"

	"github.com/tidwall/gjson"
)

// An event is one message of a stream. Its bytes are valid only until the next one.
type event struct {
	name, data []byte
}

// text views the event's data without copying it. What is kept of it must go through keep.
func (e event) text() string {
	return unsafe.String(unsafe.SliceData(e.data), len(e.data))
}

func (e event) named(name string) bool { return string(e.name) == name }

// isDone recognises OpenAI's end marker, which gateways add to other protocols too.
func (e event) isDone() bool { return string(bytes.TrimSpace(e.data)) == "[DONE]" }

func (e event) isHeartbeat() bool { return isHeartbeat(e.name) || isHeartbeat(e.data) }

var heartbeat = regexp.MustCompile(`(?i)^\W*(ping|keep.?alive|heartbeat)\W*$`)

func isHeartbeat(text []byte) bool {
	// Proxies pad a heartbeat to flush their buffers, though never by this much.
	const longest = 64 << 10
	return len(text) <= longest && heartbeat.Match(text)
}

// isJSON takes gjson's check where it can. That is several times faster, but recurses as deep as the nesting goes.
func (e event) isJSON() bool {
	const shallow = 2 << 10
	if len(e.data) <= shallow {
		return gjson.ValidBytes(e.data)
	}
	return json.Valid(e.data)
}

// parse returns the event's JSON. It returns false for an event that carries
// none, and records the failure if that event is an error or is malformed.
func (a *Answer) parse(e event) (gjson.Result, bool) {
	if !e.isJSON() {
		switch {
		case e.named("error"):
			a.failWithCode("", e.text())
		case !e.isDone() && !e.isHeartbeat() && len(bytes.TrimSpace(e.data)) > 0:
			a.fail(malformedEvent)
		}
		return gjson.Result{}, false
	}
	payload := gjson.Parse(e.text())
	if report := payload.Get("error"); isSet(report) {
		a.failWith(report)
	} else if e.named("error") {
		a.failWith(payload)
	}
	return payload, true
}
