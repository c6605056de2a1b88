package export

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	collector "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	"google.golang.org/protobuf/proto"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// A fakeCollector decodes what it is sent with OpenTelemetry's own library.
type fakeCollector struct {
	t        *testing.T
	request  *http.Request
	received collector.ExportMetricsServiceRequest
	rejects  int64
}

func (c *fakeCollector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.request = r
	var body io.Reader = r.Body
	var err error
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			c.t.Error(err)
			return
		}
	}
	data, _ := io.ReadAll(body)
	if err := proto.Unmarshal(data, &c.received); err != nil || proto.Size(&c.received) == 0 {
		c.t.Errorf("the body is no OTLP: %v", err)
	}
	answer, _ := proto.Marshal(&collector.ExportMetricsServiceResponse{
		PartialSuccess: &collector.ExportMetricsPartialSuccess{RejectedDataPoints: c.rejects, ErrorMessage: "PRIVATE"},
	})
	_, _ = w.Write(answer)
}

func newCollector(t *testing.T) (*fakeCollector, string) {
	c := &fakeCollector{t: t}
	return c, testkit.OnLoopback(t.Cleanup)(c)
}

func pairsOf(attributes []*common.KeyValue) string {
	var pairs []string
	for _, attribute := range attributes {
		pairs = append(pairs, attribute.GetKey()+"="+attribute.GetValue().GetStringValue())
	}
	return strings.Join(pairs, " ")
}

// lines has the resource, and then each point. A histogram's buckets are given as upper bound:count.
func (c *fakeCollector) lines() []string {
	sent := c.received.GetResourceMetrics()[0]
	lines := []string{pairsOf(sent.GetResource().GetAttributes())}
	for _, metric := range sent.GetScopeMetrics()[0].GetMetrics() {
		name := fmt.Sprintf("%s [%s]", metric.GetName(), metric.GetUnit())
		for _, point := range metric.GetGauge().GetDataPoints() {
			lines = append(lines, fmt.Sprintf("%s %s: %v", name, pairsOf(point.GetAttributes()), point.GetAsDouble()))
			if age := time.Since(time.Unix(0, int64(point.GetTimeUnixNano()))); age < 0 || age > time.Minute {
				c.t.Errorf("%s is %v old", name, age)
			}
		}
		for _, point := range metric.GetHistogram().GetDataPoints() {
			line := fmt.Sprintf("%s %s: %d, sum %.4g, %v to %v, since %s,",
				name, pairsOf(point.GetAttributes()), point.GetCount(), point.GetSum(),
				point.GetMin(), point.GetMax(), time.Unix(0, int64(point.GetStartTimeUnixNano())).UTC().Format(time.TimeOnly))
			for i, count := range point.GetBucketCounts() {
				if count > 0 {
					line += fmt.Sprintf(" %v:%d", append(point.GetExplicitBounds(), -1)[i], count)
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

var someGauges = []render.Gauge{{Name: "tokenlag.ttft", Unit: render.Seconds, Points: []render.Point{
	{Labels: []render.Label{{Name: "probe", Value: "chat"}}, Value: 0.25}, {Labels: []render.Label{{Name: "probe", Value: "z\xfcrich"}}},
}}}

func someRequests() *Requests {
	like := ledger.Row{Tag: "ci", Probe: "chat", Model: "m", Time: time.Date(2026, 11, 17, 3, 0, 0, 0, time.UTC)}
	good, estimated, refused, cold := like, like, like, like
	good.OK, good.ServedModel, good.Chunks, good.Total = true, "m-1", []float64{160, 170, 200}, ledger.Some(210.0)
	good.InputTokens, good.OutputTokens = ledger.Some(64), ledger.Some(3)
	good.Derive()
	estimated.OK, estimated.ServedModel, estimated.TTFT = true, "m-1", ledger.Some(90_000.0)
	estimated.TokensEstimated, estimated.OutputTokens = true, ledger.Some(9)
	refused.Error, refused.Status, refused.Total = ledger.ErrorHTTP, 503, ledger.Some(5.0)
	cold.Cold, cold.OK, cold.TTFT = true, true, ledger.Some(1.0)
	settings := suite.Settings{Suite: suite.Suite{Endpoint: suite.Endpoint{URL: "https://api.anthropic.com"}}}
	return RequestsOf([]ledger.Round{{Rows: []ledger.Row{cold, good, estimated, refused}}}, settings, true)
}

func TestTheBodyHasTheGaugesAndTheConventionsHistograms(t *testing.T) {
	c, address := newCollector(t)
	sent, err := OTLP{Given: address, Getenv: testkit.Env(nil)}.Push(t.Context(), someGauges, someRequests())
	testkit.Must(t, err)
	const asked = "gen_ai.operation.name=chat gen_ai.provider.name=anthropic gen_ai.request.model=m"
	const answered = asked + " gen_ai.response.model=m-1 tag=ci probe=chat"
	const failed = asked + " tag=ci probe=chat error.type=503"
	want := []string{
		"service.name=tokenlag",
		"tokenlag.ttft [s] probe=chat: 0.25",
		"tokenlag.ttft [s] probe=z\ufffdrich: 0",
		"gen_ai.client.inference.duration [s] " + answered + ": 1, sum 0.21, 0.21 to 0.21, since 03:00:00, 0.32:1",
		"gen_ai.client.inference.duration [s] " + failed + ": 1, sum 0.005, 0.005 to 0.005, since 03:00:00, 0.01:1",
		"gen_ai.client.inference.time_to_first_chunk [s] " + answered + ": 2, sum 90.16, 0.16 to 90, since 03:00:00, 0.16:1 -1:1",
		"gen_ai.client.inference.time_per_output_chunk [s] " + answered + ": 2, sum 0.04, 0.01 to 0.03, since 03:00:00, 0.01:1 0.04:1",
		"gen_ai.client.inference.operation.input_tokens [{token}] " + answered + ": 1, sum 64, 64 to 64, since 03:00:00, 64:1",
		"gen_ai.client.inference.operation.input_tokens [{token}] " + failed + ": 1, sum 0, 0 to 0, since 03:00:00, 1:1",
		"gen_ai.client.inference.operation.output_tokens [{token}] " + answered + ": 1, sum 3, 3 to 3, since 03:00:00, 4:1",
		"gen_ai.client.inference.operation.output_tokens [{token}] " + failed + ": 1, sum 0, 0 to 0, since 03:00:00, 1:1",
	}
	if diff := cmp.Diff(want, c.lines()); diff != "" {
		t.Error(diff)
	}
	testkit.WantIn(t, sent+" "+c.request.Header.Get("Content-Type")+" "+c.temporality(),
		address+"/v1/metrics", "application/x-protobuf", "CUMULATIVE")
}

func (c *fakeCollector) temporality() string {
	return c.received.GetResourceMetrics()[0].GetScopeMetrics()[0].GetMetrics()[1].GetHistogram().GetAggregationTemporality().String()
}

func TestTheUsualVariables(t *testing.T) {
	c := &fakeCollector{t: t}
	server := httptest.NewTLSServer(c)
	defer server.Close()
	to := OTLP{Getenv: testkit.Env(map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT":        server.URL + "/otlp/",
		"OTEL_EXPORTER_OTLP_CERTIFICATE":     testkit.TempFile(t, "ca.pem", testkit.CertificatePEM(server)),
		"OTEL_EXPORTER_OTLP_HEADERS":         "unused=1",
		"OTEL_EXPORTER_OTLP_METRICS_HEADERS": "Authorization=Basic%20a+b==, X-Scope-OrgID = team,",
		"OTEL_EXPORTER_OTLP_COMPRESSION":     "gzip", "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE": "Delta",
		"OTEL_RESOURCE_ATTRIBUTES": "service.name=old,team=a%2Cb", "OTEL_SERVICE_NAME": "latency",
	})}
	_, err := to.Push(t.Context(), someGauges, someRequests())
	testkit.Must(t, err)
	header := c.request.Header
	got := []string{
		c.request.URL.Path, header.Get("Authorization"), header.Get("X-Scope-OrgID"), header.Get("Unused"), header.Get("Content-Encoding"),
		c.lines()[0], c.temporality(), fmt.Sprint(to.Secrets()),
	}
	want := []string{
		"/otlp/v1/metrics", "Basic a+b==", "team", "", "gzip", "team=a,b service.name=latency", "AGGREGATION_TEMPORALITY_DELTA",
		"[Basic a+b==]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	_, err = OTLP{Given: server.URL, Getenv: testkit.Env(nil)}.Push(t.Context(), someGauges, someRequests())
	testkit.WantError(t, err, "certificate is not trusted")
}

func TestWhereTheFiguresGo(t *testing.T) {
	const all, metrics = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT"
	type env = map[string]string
	for _, test := range []struct {
		given string
		env   env
		want  string
	}{
		{"", nil, ""},
		{"", env{all: "http://a:4318"}, "http://a:4318/v1/metrics"},
		{"", env{all: "http://a", metrics: "http://b/in"}, "http://b/in"},
		{"", env{all: "http://a", "OTEL_SDK_DISABLED": "TRUE"}, ""},
		{"", env{all: "http://a", "OTEL_METRICS_EXPORTER": "none"}, ""},
		{"http://c/api/v1/otlp", env{metrics: "http://b/in", "OTEL_SDK_DISABLED": "true"}, "http://c/api/v1/otlp/v1/metrics"},
		{" http://c/v1/metrics?a=b ", nil, "http://c/v1/metrics?a=b"},
	} {
		to, got := OTLP{Given: test.given, Getenv: testkit.Env(test.env)}, ""
		if to.Wanted() {
			address, err := to.address()
			testkit.Must(t, err)
			got = address.String()
		}
		if got != test.want {
			t.Errorf("%q with %v goes to %q, want %q", test.given, test.env, got, test.want)
		}
	}
}

func TestAFailedPushSaysWhyAndQuotesNoSecret(t *testing.T) {
	c, address := newCollector(t)
	c.rejects = 300
	for setting, want := range map[[2]string]string{
		{"OTEL_EXPORTER_OTLP_ENDPOINT", strings.Replace(address, "//", "//me:PRIVATE@", 1) + "?key=PRIVATE"}: "rejected 300 values",

		{"OTEL_EXPORTER_OTLP_ENDPOINT", "PRIVATE:4318"}:                  "starts with https:// or http://",
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"}:                          "usually 4318",
		{"OTEL_EXPORTER_OTLP_HEADERS", "Authorization: Basic PRIVATE=="}: "such as name=value",
		{"OTEL_EXPORTER_OTLP_CERTIFICATE", "PRIVATE"}:                    "file of certificates",
		{"OTEL_EXPORTER_OTLP_CLIENT_KEY", "PRIVATE"}:                     "a certificate and its key",
		{"OTEL_RESOURCE_ATTRIBUTES", "PRIVATE"}:                          "such as name=value",
	} {
		env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": address}
		env[setting[0]] = setting[1]
		_, err := OTLP{Getenv: testkit.Env(env)}.Push(t.Context(), someGauges, new(Requests))
		testkit.WantError(t, err, want)
		testkit.WantNotIn(t, err.Error(), "PRIVATE")
	}
}
