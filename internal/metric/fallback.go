package metric

// These signals mark an answer that came only after the server had refused the request as the suite has it.
const (
	// SignalRoute names the route that answered in place of Chat Completions.
	SignalRoute = "route"
	// SignalResponseFormat names what was asked for in place of a JSON schema.
	SignalResponseFormat = "response_format"
)
