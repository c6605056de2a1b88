package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/aws/smithy-go/eventstream"
)

// A frame starts with its length, its headers' length and a checksum of the two.
const preludeBytes = 12

// awsException starts the name of an event that reports an error.
const awsException = "exception "

var errDamagedFrame = errors.New("the stream holds a damaged frame")

// An awsFramer reads the binary event stream of AWS. It gathers whole frames
// for the SDK's decoder, which would otherwise block and has no size limit.
type awsFramer struct {
	strayLines
	frame   []byte
	payload []byte
}

func (f *awsFramer) next(input []byte) (event, bool, []byte, error) {
	input = f.fill(input, preludeBytes)
	if len(f.frame) < preludeBytes {
		return event{}, false, nil, nil
	}
	length := binary.BigEndian.Uint32(f.frame)
	switch {
	case crc32.ChecksumIEEE(f.frame[:8]) != binary.BigEndian.Uint32(f.frame[8:]):
		f.add(f.frame)
		f.add(input)
		return event{}, false, nil, errDamagedFrame
	case length > maxEventBytes:
		return event{}, false, nil, errEventTooLarge
	}
	input = f.fill(input, int(length))
	if len(f.frame) < int(length) {
		return event{}, false, nil, nil
	}
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(f.frame), f.payload)
	if err != nil {
		return event{}, false, nil, errDamagedFrame
	}
	f.frame, f.payload = f.frame[:0], message.Payload
	return awsEvent(message), true, input, nil
}

// fill grows the frame toward size and returns the input that is left.
func (f *awsFramer) fill(input []byte, size int) []byte {
	n := min(len(input), max(0, size-len(f.frame)))
	f.frame = append(f.frame, input[:n]...)
	return input[n:]
}

func awsEvent(message eventstream.Message) event {
	header := func(name string) string {
		value, _ := message.Headers.Get(name).(eventstream.StringValue)
		return string(value)
	}
	switch header(":message-type") {
	case "exception":
		return event{name: []byte(awsException + header(":exception-type")), data: message.Payload}
	case "error":
		return event{name: []byte(awsException + header(":error-code")), data: []byte(header(":error-message"))}
	default:
		return event{name: []byte(header(":event-type")), data: message.Payload}
	}
}

func (f *awsFramer) last() (event, bool) { return event{}, false }
