// Command rag is a small retrieval-augmented service to try TTFT budgets on. It
// searches a few built-in notes, asks a model and streams the answer, and the
// OpenTelemetry SDK traces each step. Its delay flags slow one step at a time.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	var s service
	listen := flag.String("listen", "127.0.0.1:8090", "address to serve on")
	traces := flag.String("traces", "", "file to append OTLP JSON to, in place of an export over OTLP/HTTP")
	flag.StringVar(&s.llamaURL, "llama", "http://127.0.0.1:8080", "base URL of llama-server, or another with OpenAI's API")
	flag.DurationVar(&s.retrievalDelay, "delay-retrieval", 0, "delay to add to the search")
	flag.DurationVar(&s.rerankDelay, "delay-rerank", 0, "delay to add to the rerank")
	flag.DurationVar(&s.untracedDelay, "delay-untraced", 0, "delay to add outside any span")
	flag.Parse()
	if err := serve(s, *listen, *traces); err != nil {
		log.Fatal(err)
	}
}

func serve(s service, address, tracesPath string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	provider, err := newTracerProvider(ctx, tracesPath)
	if err != nil {
		return err
	}
	s.tracer = provider.Tracer("rag")

	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /ask", s.ask)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	fmt.Printf("ready http://%s/ask\n", listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return errors.Join(server.Shutdown(context.Background()), provider.Shutdown(context.Background()))
	}
}
