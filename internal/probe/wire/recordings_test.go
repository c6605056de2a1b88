package wire

import (
	"slices"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// This checks the labels that a row does not show. The probe package replays the recordings over HTTP.
func TestRecordedStreams(t *testing.T) {
	for _, recording := range testkit.Recordings(t) {
		t.Run(recording.File, func(t *testing.T) {
			got := decodeParts(newAPI(t, suite.Endpoint{Protocol: recording.Protocol}), "", recording.Events)
			if (got.Failure == nil) != recording.OK || len(got.Arrivals) != recording.ContentEvents {
				t.Fatalf("got %d chunks and %+v, want %d and ok %v", len(got.Arrivals), got.Failure, recording.ContentEvents, recording.OK)
			}
			if first := recording.FirstContentEvent; first != nil && got.Arrivals[0] != time.Duration(*first)*ms {
				t.Errorf("the first content is event %d, want %d", got.Arrivals[0]/ms, *first)
			}
			for kind, size := range map[string]int{"text": got.TextBytes, "reasoning": got.ReasoningBytes, "tool": got.ToolBytes} {
				if (size > 0) != slices.Contains(recording.Kinds, kind) {
					t.Errorf("got %d bytes of %s, want the kinds %v", size, kind, recording.Kinds)
				}
			}
		})
	}
}
