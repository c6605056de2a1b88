package upstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe/protocol"
)

// RouteEmbeddings is the Route of a call for embeddings, in any vendor's API.
const RouteEmbeddings = ledger.RouteEmbeddings

// A route is one API that takes a POST.
type route struct {
	name string
	// suffix ends its paths. What comes before differs among SDKs, gateways and Azure.
	suffix string
	read   func(body gjson.Result, from *http.Request) request
	write  func(reply) response
	// cached says how many of a prompt's tokens the vendor reads from its cache, and writes to it. It is nil without one.
	cached func(sharing) (read, written int)
}

var routes = []*route{
	{protocol.OpenAI, "/chat/completions", readChat, writeChat, cachedByOpenAI},
	{protocol.Responses, "/responses", readResponses, writeResponses, cachedByOpenAI},
	{protocol.Anthropic, "/messages", readAnthropic, writeAnthropic, cachedByAnthropic},
	{protocol.Gemini, ":generateContent", readGemini, writeGemini, cachedByGemini},
	{protocol.Gemini, ":streamGenerateContent", readGemini, writeGemini, cachedByGemini},
	{RouteEmbeddings, "/embeddings", readEmbeddings, writeEmbeddings, nil},
	{RouteEmbeddings, ":embedContent", readGeminiEmbeddings, writeGeminiEmbedding, nil},
	{RouteEmbeddings, ":batchEmbedContents", readGeminiEmbeddings, writeGeminiEmbeddings, nil},
}

// routeOf returns nil for a route that is not in the table.
func routeOf(r *http.Request) *route {
	// OpenAI's Assistants API has messages too.
	if r.Method != http.MethodPost || strings.Contains(r.URL.Path, "/threads/") {
		return nil
	}
	for _, known := range routes {
		if strings.HasSuffix(r.URL.Path, known.suffix) {
			return known
		}
	}
	return nil
}

var (
	pathPart = regexp.MustCompile(`[^/:]+`)
	// routeWord is what APIs name their routes by, such as v1beta, count_tokens or countTokens.
	routeWord = regexp.MustCompile(`^(v\d{1,2}[a-z]{0,5}\d?|[a-z]{1,15}([_A-Z-][a-z]{2,15}){0,2})$`)
)

// routeName leaves out the query, and each part of the path that is no plain word, since those may hold a key or a prompt.
func routeName(r *http.Request, known *route) string {
	if known != nil {
		return known.name
	}
	path := pathPart.ReplaceAllStringFunc(shortened(r.URL.EscapedPath()), func(part string) string {
		if routeWord.MatchString(part) {
			return part
		}
		return "*"
	})
	return shortened(r.Method + " " + path)
}

func lackingRoute(r *http.Request) string {
	return "tokenlag's scripted model has no route " + routeName(r, nil) + ". It serves POST on /v1/chat/completions, /v1/responses, " +
		"/v1/embeddings, /v1/messages, and Gemini's generateContent and embedContent. For another route, relay: set url in [upstream]"
}

const maxRequestBytes = 64 << 20

var errTooLarge = fmt.Errorf("the request is larger than %d MiB, which is tokenlag's limit", maxRequestBytes>>20)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxRequestBytes {
		return nil, errTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, errTooLarge
	}
	return body, err
}

func statusOf(unread error) int {
	if errors.Is(unread, errTooLarge) {
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}

func (r *route) parse(body []byte, from *http.Request) (request, error) {
	// Unlike gjson's check, this one bounds the depth.
	if !json.Valid(body) {
		return request{}, errors.New("the body is not JSON")
	}
	parsed := gjson.ParseBytes(body)
	if !parsed.IsObject() {
		return request{}, errors.New("the body is not a JSON object")
	}
	asked := r.read(parsed, from)
	if asked.prompt.overfull {
		return request{}, fmt.Errorf("the request has more than %d messages, blocks and tools, which is tokenlag's limit", maxSegments)
	}
	return asked, nil
}

// refuse writes an error in a shape that each vendor's SDK reads.
func refuse(w http.ResponseWriter, status int, message string) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(object{"type": "error", "error": object{"type": kind, "message": message}}))
}
