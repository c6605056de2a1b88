package main

import (
	"context"
	"os"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
)

// newTracerProvider exports in batches to where the OTEL_ variables point, as tokenlag sets them for an app that it starts.
// Given a path, it appends each span to that file as it ends.
func newTracerProvider(ctx context.Context, path string) (*sdktrace.TracerProvider, error) {
	client := otlptracehttp.NewClient()
	if path != "" {
		client = &fileClient{path: path}
	}
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return nil, err
	}
	export := sdktrace.WithSyncer(exporter)
	if path == "" {
		export = sdktrace.WithBatcher(exporter)
	}
	return sdktrace.NewTracerProvider(export, sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "rag")))), nil
}

// A fileClient gives the OTLP exporter a file in place of a Collector. It writes
// protobuf's JSON, a line an export, where IDs are base64 and not the Collector's hex.
type fileClient struct {
	path string
	file *os.File
}

func (c *fileClient) Start(context.Context) (err error) {
	c.file, err = os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	return err
}

func (c *fileClient) Stop(context.Context) error { return c.file.Close() }

func (c *fileClient) UploadTraces(_ context.Context, spans []*tracepb.ResourceSpans) error {
	line, err := protojson.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	_, err = c.file.Write(append(line, '\n'))
	return err
}
