package serve

import (
	"fmt"
	"net"
	"net/http"
)

// addReceiver has the app's OpenTelemetry SDK export its traces to the handler, and to nothing else.
func (s *side) addReceiver(traces http.Handler) error {
	if traces == nil {
		return nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("there is no free port for the traces of %s: %w", s.name, err)
	}
	const route = "/v1/traces"
	routes := http.NewServeMux()
	routes.Handle("POST "+route, traces)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: askTimeout}
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.
	s.closers = append(s.closers, func() { server.Close() })
	s.env = append(s.env,
		"OTEL_TRACES_EXPORTER=otlp",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://"+listener.Addr().String()+route,
		"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
		"OTEL_BSP_SCHEDULE_DELAY=200",
	)
	return nil
}
