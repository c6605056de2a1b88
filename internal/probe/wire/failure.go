package wire

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A Kind says how a stream failed, in the word that a row has for it.
type Kind string

// The kinds of failure.
const (
	KindStream      Kind = "stream"
	KindRateLimited Kind = "rate_limited"
	KindOverloaded  Kind = "overloaded"
	KindTruncated   Kind = "truncated"
	KindEmpty       Kind = "empty"
	KindTooLarge    Kind = "too_large"
)

// A Failure says why a stream gave no complete answer.
type Failure struct {
	Kind Kind
	// Reason is in our own words.
	Reason string
	// ServerText is in the server's words, and may echo a key or a prompt.
	ServerText string
	// Report is the whole error as the server sent it. It is searched, and never shown.
	Report []byte
	// NotAStream marks a response that is not of the protocol at all.
	NotAStream bool
}

const (
	maxServerText = 2 << 10
	// maxErrorDepth bounds the search through errors that gateways wrap in errors.
	maxErrorDepth = 4
)

var (
	rateLimitCode = regexp.MustCompile(`(?i)\b429\b|rate.?limit|throttl|resource_exhausted|insufficient_quota|too_many_requests`)
	overloadCode  = regexp.MustCompile(`(?i)\b529\b|overloaded`)
)

// SaysOverloaded reports whether an error blames the server's load, as opposed to the caller's quota.
func SaysOverloaded(text string) bool { return strings.Contains(strings.ToLower(text), "overloaded") }

// byCode tells an overload and a rate limit from other failures.
func (f Failure) byCode(code string) Failure {
	limited := rateLimitCode.MatchString(code)
	switch {
	case overloadCode.MatchString(code), limited && SaysOverloaded(f.ServerText):
		f.Kind, f.Reason = KindOverloaded, "the stream reported that the server is overloaded"
	case limited:
		f.Kind, f.Reason = KindRateLimited, "the stream reported a rate limit"
	}
	return f
}

// fail records the first failure, which ends the stream.
func (a *Answer) fail(failure Failure) {
	if a.Failure == nil {
		failure.ServerText = keep(failure.ServerText, maxServerText)
		a.Failure = &failure
	}
}

// failWith records an error that the server sent inside the stream.
func (a *Answer) failWith(report gjson.Result) {
	if a.Failure == nil {
		a.failWithCode(report.Get("[code,type,status,status_code]").Raw, errorText(report, 0))
		a.Failure.Report = []byte(keep(report.Raw, maxStrayBytes))
	}
}

func (a *Answer) failWithCode(code, text string) {
	a.fail(Failure{Kind: KindStream, Reason: "the stream reported an error", ServerText: text}.byCode(code))
}

// ErrorText finds the message in the body of an error response. It may echo a key or a prompt.
func ErrorText(body []byte) string {
	text := strings.TrimSpace(string(body))
	switch {
	case strings.HasPrefix(text, "<"):
		return "" // A page of markup says less than its status.
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		text = errorText(gjson.Parse(text), 0)
	}
	return keep(text, maxServerText)
}

// Complaint is ErrorText with the field that an error blames and the upstream error that
// a gateway wraps. It is for finding out what was refused, and is never shown.
func Complaint(body []byte) string {
	complaint := ErrorText(body)
	for _, path := range []string{"param", "error.param", "metadata.raw", "error.metadata.raw"} {
		complaint += " " + ErrorText([]byte(gjson.GetBytes(body, path).Str))
	}
	return strings.ToLower(complaint)
}

// errorText takes only the message of an error: other fields may quote the request or the answer.
func errorText(report gjson.Result, depth int) string {
	switch {
	case report.Type != gjson.JSON || depth > maxErrorDepth:
		return report.Str
	case report.IsArray():
		var texts []string
		each(report, func(element gjson.Result) { texts = append(texts, errorText(element, depth+1)) })
		return strings.Join(texts, "; ")
	case report.Get("loc").IsArray(): // A validation error of FastAPI.
		return report.Get("loc|@reverse|0").String() + ": " + report.Get("msg").Str
	}
	for _, field := range []string{"error.message", "message", "Message", "detail", "error", "errorText", "explanation", "code"} {
		if text := errorText(report.Get(field), depth+1); text != "" {
			return text
		}
	}
	return ""
}
