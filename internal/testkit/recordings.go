package testkit

import (
	"encoding/binary"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A Recording is the body of a real streaming response, with its labels.
type Recording struct {
	File              string   `json:"file"`
	Protocol          string   `json:"protocol"`
	OK                bool     `json:"ok"`
	ServedModel       string   `json:"served_model"`
	ContentEvents     int      `json:"content_events"`
	FirstContentEvent *int     `json:"first_content_event"`
	Kinds             []string `json:"kinds"`
	// InputTokens leaves out the cached tokens that Anthropic and Bedrock count apart.
	InputTokens  *int `json:"input_tokens"`
	OutputTokens *int `json:"output_tokens"`
	// Events are the whole body, cut after each event.
	Events []string `json:"-"`
}

// Recordings returns those in ../shared/streams, and skips the test when they are absent.
func Recordings(t testing.TB) []Recording {
	t.Helper()
	var recordings []Recording
	if err := json.Unmarshal([]byte(ReadFile(t, Path(t, "streams/expected.json"))), &recordings); err != nil || len(recordings) == 0 {
		t.Fatalf("expected.json lists %d recordings: %v", len(recordings), err)
	}
	for i, recording := range recordings {
		recordings[i].Events = cutEvents(recording.Protocol, ReadFile(t, Path(t, "streams/"+recording.File)))
	}
	return recordings
}

// dataThenBlankLine ends a server-sent event; comments go with the event after them.
var dataThenBlankLine = regexp.MustCompile(`(?m)^data:.*\n\r?\n`)

func cutEvents(protocol, body string) (events []string) {
	if protocol == "ollama" {
		return slices.Collect(strings.Lines(body))
	}
	for body != "" {
		size := len(body)
		if protocol == "bedrock" {
			size = int(binary.BigEndian.Uint32([]byte(body[:4])))
		} else if match := dataThenBlankLine.FindStringIndex(body); match != nil {
			size = match[1]
		}
		events, body = append(events, body[:size]), body[size:]
	}
	return events
}
