package wire

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// checkDecoding holds that the result does not depend on where the reads fall, and fits in a row.
func checkDecoding(t *testing.T, api *API, stream string, size uint8) {
	whole := decodeParts(api, "", []string{stream})
	pieces := decodeParts(api, "", split(stream, int(size)+1))
	if whole.Failure != nil && whole.Failure.NotAStream {
		// What it is called depends on how much of it had arrived.
		if pieces.Failure == nil {
			t.Fatalf("only the whole stream fails: %+v", whole.Failure)
		}
		return
	}
	if diff := cmp.Diff(whole, pieces, sameButForTime); diff != "" && (pieces.Failure == nil || !pieces.Failure.NotAStream || whole.Failure == nil) {
		t.Fatal(diff)
	}
	if !slices.IsSorted(append(pieces.Arrivals, pieces.End)) {
		t.Fatalf("the times are out of order: %v, then %v", pieces.Arrivals, pieces.End)
	}
	if _, err := json.Marshal(pieces); err != nil {
		t.Fatal(err)
	}
}

func FuzzLineStreams(f *testing.F) {
	custom := suite.Endpoint{Body: plainBody, ContentPath: "choices.0.delta.content", ModelPath: "model", EndPath: "done"}
	apis := []*API{newAPI(f, custom), newAPI(f, suite.Endpoint{Body: plainBody, Format: "sse", EndMarker: "end"})}
	for _, protocol := range slices.Sorted(maps.Keys(wholeStreams)) {
		if protocol != "bedrock" {
			apis = append(apis, newAPI(f, suite.Endpoint{Protocol: protocol}))
			f.Add(strings.Join(wholeStreams[protocol], ""), uint8(len(apis)-1), uint8(3))
		}
	}
	f.Add("{\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\r\n{\"done\":true}", uint8(0), uint8(0))
	f.Add("\ufeff: hi\rdata: a\r\ndata\r\n\r\nevent: end\n\n", uint8(1), uint8(0))
	f.Fuzz(func(t *testing.T, stream string, which, size uint8) {
		checkDecoding(t, apis[int(which)%len(apis)], stream, size)
	})
}

// FuzzBedrockFrames also wraps its input in a valid frame, which mutation alone would never checksum.
func FuzzBedrockFrames(f *testing.F) {
	api := newAPI(f, suite.Endpoint{Protocol: "bedrock"})
	f.Add(strings.Join(wholeStreams["bedrock"], ""), "metadata", uint8(3))
	f.Add(`{"delta":{"text":"a"}}`, "contentBlockDelta", uint8(0))
	f.Add("\x0b:event-type\x07\x00\x0bmessageStop", "", uint8(0))
	f.Fuzz(func(t *testing.T, input, name string, size uint8) {
		checkDecoding(t, api, input, size)
		checkDecoding(t, api, converse(name[:min(len(name), 100)], input), size)
		checkDecoding(t, api, frameWithRawHeaders(input), size)
	})
}

func frameWithRawHeaders(headers string) string {
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(headers)+16))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = append(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)), headers...)
	return string(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)))
}

func FuzzPlainText(f *testing.F) {
	f.Add("Grüße, <|e <|end|> and more", "<|end|>", uint8(0))
	f.Fuzz(func(t *testing.T, stream, marker string, size uint8) {
		if htmlPage.MatchString(stream) {
			t.Skip()
		}
		got := decodeParts(newAPI(t, suite.Endpoint{Body: plainBody, EndMarker: marker}), "", split(stream, int(size)+1))
		text, _, found := strings.Cut(stream, marker)
		switch {
		case marker == "":
		case found != (got.Failure == nil):
			t.Fatalf("the marker is there: %v; the failure is %+v", found, got.Failure)
		case found && (got.ContentBytes() > len(text) || got.ContentBytes() < len(strings.TrimRight(text, "\r\n"))):
			t.Fatalf("counted %d bytes of %q", got.ContentBytes(), text)
		}
	})
}

func FuzzHeadersAndErrors(f *testing.F) {
	api := newAPI(f, suite.Endpoint{})
	f.Add(`db;desc="a,\"b";dur=1e3, db;dur=2`)
	f.Add(`{"detail":[{"loc":["body"],"msg":"no"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		decoder := api.NewDecoder("")
		decoder.ReadHeaders(http.Header{"Server-Timing": {text}}, nil)
		if _, err := json.Marshal(decoder.Stages); err != nil || len(decoder.Stages) > maxStages {
			t.Fatalf("%d stages, %v", len(decoder.Stages), err)
		}
		if got := ErrorText([]byte(text)); len(got) > maxServerText {
			t.Fatalf("kept %d bytes", len(got))
		}
	})
}
