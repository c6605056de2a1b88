package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// modelHeaders name the model that really answered, where a body only echoes the request.
var modelHeaders = []string{"X-Ms-Served-Model", "X-Litellm-Model-Name", "X-Served-Model", "Openai-Model"}

var signalHeaders = map[string]string{
	"X-Litellm-Model-Id":            signalDeployment,
	"X-Litellm-Model-Group":         signalModelGroup,
	"X-Litellm-Attempted-Fallbacks": signalFallbacks,
}

// maxStages keeps a server from filling the ledger through Server-Timing.
const maxStages = 32

// ReadHeaders adds what a response's headers and trailers say to what its body said.
func (d *Decoder) ReadHeaders(header, trailer http.Header) {
	for name, signal := range signalHeaders {
		d.setSignal(signal, header.Get(name))
	}
	if base := header.Get("X-Litellm-Model-Api-Base"); base != "" {
		// The URL may be private, and its hash shows a change as well.
		sum := sha256.Sum256([]byte(base))
		d.setSignal(signalAPIBase, hex.EncodeToString(sum[:6]))
	}
	d.setSignal(metric.SignalResponseCache, replayHeader(header, d.lastRead))
	d.setModel(d.servedModel(header))
	d.readServerTiming(trailer)
	d.readServerTiming(header)
}

func (d *Decoder) servedModel(header http.Header) string {
	if model := header.Get(d.api.modelHeader); model != "" {
		return model
	}
	for _, name := range modelHeaders {
		if model := header.Get(name); model != "" {
			return model
		}
	}
	if d.Model == d.api.Model {
		// After a fallback, LiteLLM's group is the name of the other model.
		return d.Signals[signalModelGroup]
	}
	return ""
}

// readServerTiming adds the metrics that have a duration. A name given twice is
// one stage that ran twice; one that is already known stays as it is.
func (d *Decoder) readServerTiming(header http.Header) {
	sums := map[string]float64{}
	for _, metric := range splitOutsideQuotes(strings.Join(header.Values("Server-Timing"), ","), ',') {
		name, millis, timed := parseTimingMetric(metric)
		_, known := d.Stages[name]
		if _, again := sums[name]; timed && (again || !known && len(d.Stages) < maxStages) {
			sums[name] += millis
			d.setStageMillis(name, sums[name])
		}
	}
}

func parseTimingMetric(metric string) (name string, millis float64, timed bool) {
	parts := splitOutsideQuotes(metric, ';')
	name = keep(strings.TrimSpace(parts[0]), maxNameBytes)
	for _, parameter := range parts[1:] {
		key, value, _ := strings.Cut(parameter, "=")
		if strings.EqualFold(strings.TrimSpace(key), "dur") {
			millis, err := strconv.ParseFloat(strings.Trim(value, " \t\""), 64)
			return name, millis, err == nil && millis >= 0 && millis <= maxStageMillis && name != ""
		}
	}
	return name, 0, false
}

func splitOutsideQuotes(text string, separator byte) []string {
	var parts []string
	quoted, start := false, 0
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quoted:
			i++
		case text[i] == '"':
			quoted = !quoted
		case text[i] == separator && !quoted:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
