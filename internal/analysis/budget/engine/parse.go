package engine

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The metrics that are read.
const (
	TTFT         = "ttft"
	Queue        = "queue"
	Prefill      = "prefill"
	Inference    = "inference"
	PromptTokens = "prompt_tokens"
	Generation   = "generation"
	OutputTokens = "output_tokens"
)

type metric struct {
	name string
	// families are vLLM's names for it, newest first, and then SGLang's. A release that has two counts each request in both.
	families []string
	unit     string
	scale    float64
}

var metrics = []metric{
	{TTFT, []string{"time_to_first_token_seconds"}, "ms", 1000},
	{Queue, []string{"request_queue_time_seconds", "time_in_queue_requests", "queue_time_seconds"}, "ms", 1000},
	{Prefill, []string{"request_prefill_time_seconds"}, "ms", 1000},
	{Inference, []string{"request_inference_time_seconds"}, "ms", 1000},
	{PromptTokens, []string{"request_prompt_tokens", "prompt_tokens_histogram"}, "tokens", 1},
}

// counters are all that llama.cpp keeps: sums over its requests, which it does not count.
var counters = []metric{
	{Prefill, []string{"prompt_seconds"}, "ms", 1000},
	{Generation, []string{"tokens_predicted_seconds"}, "ms", 1000},
	{PromptTokens, []string{"prompt_tokens"}, "tokens", 1},
	{OutputTokens, []string{"tokens_predicted"}, "tokens", 1},
}

// A snapshot is one reading of a metrics page.
type snapshot struct {
	source string
	// families holds each histogram's series by their labels. A counter is one that has only a count.
	families map[string]map[string]*histogram
}

// So few figures need only these patterns. Prometheus's own parser would
// bring protobuf into an image that is rebuilt for every job.
var (
	// Ray Serve and the OpenTelemetry Collector pass the names on with "ray_" or "vllm_".
	sampleName  = regexp.MustCompile(`(?i)^(?:(?:ray_)?vllm|sglang)[:_](\w+)_(bucket|sum|count)\b\s*`)
	counterName = regexp.MustCompile(`(?i)^llamacpp[:_](\w+)_(total)\b\s*`)
	// SGLang shows no histogram until its first request.
	sglangName = regexp.MustCompile(`(?im)^(# \w+ )?sglang[:_]`)
	labelPair  = regexp.MustCompile(`^\s*(\w+)\s*=\s*"((?:[^"\\]|\\.)*)"\s*,?`)
)

// maxValue is far above any real counter, and keeps sums finite.
const maxValue = 1e18

// parse reads the Prometheus text format, or OpenMetrics. The source is for messages.
func parse(source, text string) (snapshot, error) {
	page := snapshot{source: source, families: map[string]map[string]*histogram{}}
	seen := map[sampleKey]bool{}
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number++
		sample, ok, err := parseSample(strings.TrimSpace(line))
		switch {
		case err != nil:
			return snapshot{}, fmt.Errorf("%s:%d: %w", source, number, err)
		case ok && seen[sample.sampleKey]:
			return snapshot{}, fmt.Errorf("%s:%d: this sample appears twice; keep each reading of /metrics in a file of its own", source, number)
		case ok:
			seen[sample.sampleKey] = true
			page.add(sample)
		}
	}
	if len(page.families) == 0 && !sglangName.MatchString(text) {
		return snapshot{}, fmt.Errorf("%s holds none of vLLM's histograms, such as vllm:time_to_first_token_seconds, "+
			"nor the figures of SGLang or llama.cpp; it should be the server's /metrics page", source)
	}
	return page, nil
}

type sampleKey struct {
	family, part, labels string
	bound                float64
}

type sample struct {
	sampleKey
	value float64
}

// parseSample reports false for a line that is about something else.
func parseSample(line string) (sample, bool, error) {
	name, wanted := sampleName.FindStringSubmatch(line), metrics
	if name == nil {
		name, wanted = counterName.FindStringSubmatch(line), counters
	}
	if name == nil {
		return sample{}, false, nil
	}
	s := sample{sampleKey: sampleKey{family: strings.ToLower(name[1]), part: strings.ToLower(name[2])}}
	if !slices.ContainsFunc(wanted, func(m metric) bool { return slices.Contains(m.families, s.family) }) {
		return sample{}, false, nil
	}
	labels, bound, rest := splitLabels(line[len(name[0]):])
	s.labels = labels
	// A timestamp or an exemplar may follow the value.
	fields := append(strings.Fields(rest), "")
	var err error
	if s.value, err = strconv.ParseFloat(fields[0], 64); err != nil || !(s.value >= 0 && s.value < maxValue) {
		return sample{}, false, fmt.Errorf("the sample of %s is cut short or is not a count", s.family)
	}
	if s.part == "bucket" {
		if s.bound, err = strconv.ParseFloat(bound, 64); err != nil || !(s.bound >= 0 && s.bound < maxValue || math.IsInf(s.bound, 1)) {
			return sample{}, false, fmt.Errorf(`the bucket of %s has no bound in an "le" label`, s.family)
		}
	}
	return s, true, nil
}

// splitLabels returns the labels that name a series, the bucket's bound, and the text after them.
func splitLabels(text string) (labels, bound, rest string) {
	rest, found := strings.CutPrefix(text, "{")
	if !found {
		return "", "", text
	}
	var pairs []string
	for pair := labelPair.FindStringSubmatch(rest); pair != nil; pair = labelPair.FindStringSubmatch(rest) {
		if strings.EqualFold(pair[1], "le") {
			bound = pair[2]
		} else {
			pairs = append(pairs, pair[1]+"="+pair[2])
		}
		rest = rest[len(pair[0]):]
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\n"), bound, strings.TrimPrefix(strings.TrimSpace(rest), "}")
}

func (s snapshot) add(sample sample) {
	if s.families[sample.family] == nil {
		s.families[sample.family] = map[string]*histogram{}
	}
	series := s.families[sample.family][sample.labels]
	if series == nil {
		series = newHistogram()
		s.families[sample.family][sample.labels] = series
	}
	switch sample.part {
	case "bucket":
		series.buckets[sample.bound] = sample.value
	case "sum":
		series.sum = sample.value
	default:
		series.count = sample.value
	}
}
