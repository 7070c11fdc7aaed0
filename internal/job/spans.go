package job

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/operators"
)

// SchemaURL names the version of OpenTelemetry's GenAI conventions that the spans follow.
// No span holds a problem, prompt, reply, program, task id or error message.
const SchemaURL = semconv.SchemaURL

// The attributes that the conventions have no name for.
const (
	taskKey     = attribute.Key("canvas.task")
	workflowKey = attribute.Key("canvas.workflow")
	nodeKey     = attribute.Key("canvas.node")
	cachedKey   = attribute.Key("canvas.cached")
	finishedKey = attribute.Key("canvas.program.finished")
	pausedKey   = attribute.Key("canvas.paused")
)

// span starts one named, as the conventions have it, by its operation and what that acts on.
func (j *Job) span(ctx context.Context, kind trace.SpanKind, operation, subject attribute.KeyValue, more ...attribute.KeyValue) (context.Context, trace.Span) {
	if j.Tracer == nil {
		return ctx, noop.Span{}
	}
	name := operation.Value.AsString() + " " + subject.Value.AsString()
	return j.Tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(append(more, operation, subject)...))
}

func (j *Job) workflowSpan(ctx context.Context, task int) (context.Context, trace.Span) {
	return j.span(ctx, trace.SpanKindInternal, semconv.GenAIOperationNameInvokeWorkflow, semconv.GenAIWorkflowName(filepath.Base(j.Setup.Name)), taskKey.Int(task))
}

func (j *Job) nodeSpan(ctx context.Context, node canvas.Node, op operators.Operator) (context.Context, trace.Span) {
	provider, _ := providerOf(cmp.Or(op.Executor, j.Setup.Executor))
	return j.span(ctx, trace.SpanKindInternal, semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName(op.Name), provider, nodeKey.Int(node.ID))
}

func (j *Job) chatSpan(ctx context.Context, spec string, req executor.Request) (context.Context, trace.Span) {
	provider, model := providerOf(spec)
	kind := trace.SpanKindInternal
	if executor.IsRemote(spec) {
		kind = trace.SpanKindClient
	}
	return j.span(ctx, kind, semconv.GenAIOperationNameChat, semconv.GenAIRequestModel(model), provider,
		semconv.GenAIRequestMaxTokens(req.MaxTokens), semconv.GenAIRequestTemperature(req.Temperature), semconv.GenAIRequestSeed(int(req.Seed)))
}

func (j *Job) toolSpan(ctx context.Context) (context.Context, trace.Span) {
	return j.span(ctx, trace.SpanKindInternal, semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName("python"))
}

func providerOf(spec string) (provider attribute.KeyValue, model string) {
	name, model, _ := strings.Cut(spec, ":")
	return semconv.GenAIProviderNameKey.String(name), model
}

// describeReply gives no usage for a cached reply, so that the spans add up to what was paid for.
func describeReply(span trace.Span, reply executor.Reply) {
	reason := "stop"
	if reply.Truncated {
		reason = "length"
	}
	span.SetAttributes(semconv.GenAIResponseFinishReasons(reason), cachedKey.Bool(reply.Cached))
	if !reply.Cached {
		span.SetAttributes(semconv.GenAIUsageInputTokens(reply.PromptTokens), semconv.GenAIUsageOutputTokens(reply.OutputTokens))
	}
}

// endSpan records an error's class alone, since its message may quote a request.
func endSpan(span trace.Span, err error) {
	defer span.End()
	class := semconv.ErrorTypeOther
	switch {
	case err == nil:
		return
	case errors.Is(err, ErrPaused):
		span.SetAttributes(pausedKey.Bool(true))
		return
	case errors.Is(err, executor.ErrTooLong):
		class = semconv.ErrorTypeKey.String("prompt_too_long")
	case errors.Is(err, executor.ErrHalted):
		class = semconv.ErrorTypeKey.String("halted")
	case errors.Is(err, context.DeadlineExceeded):
		class = semconv.ErrorTypeKey.String("timeout")
	case errors.Is(err, context.Canceled):
		class = semconv.ErrorTypeKey.String("cancelled")
	}
	span.SetAttributes(class)
	span.SetStatus(codes.Error, "")
}
