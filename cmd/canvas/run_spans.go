package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"flowcanvas/internal/job"
)

const (
	flushTimeout = 5 * time.Second // how long a collector may hold up the end of a command
	spanQueue    = 1 << 16         // spans that may wait for it; any more are dropped
)

// openTracer returns a tracer if OpenTelemetry's variables name an endpoint, and otherwise nil.
// A collector that fails is reported, and stops nothing.
func openTracer(ctx context.Context) (_ trace.Tracer, flush func(), err error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	if setting("ENDPOINT") == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil, nil
	}
	if setting("PROTOCOL") == "grpc" {
		sayf("sending no spans: canvas speaks OTLP over HTTP, usually on port 4318, and the protocol is set to grpc")
		return nil, nil, nil
	}
	say := sayFirst(3)
	complain := func(err error) { say(fmt.Errorf("sending spans: %w", err)) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(complain))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "canvas")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, nil, err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter, sdktrace.WithMaxQueueSize(spanQueue)), sdktrace.WithResource(service))
	return provider.Tracer("flowcanvas", trace.WithSchemaURL(job.SchemaURL)), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			complain(err)
		}
	}, nil
}
