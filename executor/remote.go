package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"
)

const (
	maxTries       = 8 // about a minute of backoff, which outlasts a rate limit's window
	maxFirstTries  = 3 // to connect to a server that has never answered
	probeTries     = 3
	maxRetryAfter  = 2 * time.Minute
	silenceLimit   = 5 * time.Minute
	idleConnsLimit = 512
)

// firstRetryDelay doubles with each try. Tests shorten it.
var firstRetryDelay = 500 * time.Millisecond

var errSilent = fmt.Errorf("the server has sent nothing for %v", silenceLimit)

// tooLongMessage matches how OpenAI, Ollama, vLLM, llama.cpp and others say it.
var tooLongMessage = regexp.MustCompile(`(?i)context_length_exceeded|maximum (context|model) length|prompt is too long|` +
	`(exceeds|longer than) the (model's |available )?context`)

// remote is what the back ends that speak HTTP have in common: connections,
// time-outs, retries and the meaning of failures.
type remote struct {
	address   string   // for identities and errors: it has no credentials
	secrets   []string // kept out of errors and replies, longest first
	transport http.RoundTripper
	client    *http.Client
	heard     atomic.Pointer[time.Time] // when the server last answered any request
}

func newRemote(base *url.URL, key string) *remote {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnsLimit, idleConnsLimit
	r := &remote{secrets: secretsOf(base, key), transport: transport}
	r.address = base.Scheme + "://" + base.Host + r.redact(strings.TrimRight(base.Path, "/"), surelySecretBytes)
	r.client = &http.Client{Transport: r, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != base.Scheme || next.URL.Host != base.Host || len(via) > 5 {
			return backoff.Permanent(fmt.Errorf("it redirects to %s://%s", next.URL.Scheme, next.URL.Host))
		}
		return nil
	}}
	return r
}

func (r *remote) hear() { r.heard.Store(new(time.Now())) }

// statusError is an HTTP failure.
type statusError struct {
	code       int
	message    string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %s", e.code, http.StatusText(e.code), e.message), ": ")
}

// RoundTrip turns HTTP failures into errors. Ollama's client would take an empty
// 503 for a success, and drop the headers of the others.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	r.hear()
	if resp.StatusCode < 400 {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<16))
	failure := &statusError{code: resp.StatusCode, message: r.describe(body)}
	if resp.StatusCode == http.StatusUnauthorized {
		failure.message = "" // servers quote parts of the key
	}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil {
		failure.retryAfter = time.Duration(min(seconds, 1e9) * float64(time.Second))
	} else if date, err := http.ParseTime(after); err == nil {
		failure.retryAfter = time.Until(date)
	}
	return nil, failure
}

// describe makes one short line of the body of a failure.
func (r *remote) describe(body []byte) string {
	field := func(path string) string { return gjson.GetBytes(body, path).Str }
	text := cmp.Or(field("error.message"), field("error"), field("message"), string(body))
	if code := cmp.Or(field("error.code"), field("error.type")); code != "" {
		text = code + ": " + text
	}
	text = r.redact(text, 1)
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}

// retries is a caller's say in how its request is repeated.
type retries struct {
	tries  uint
	before func(last error) error // if set, it is asked before each repeat, and may refuse it
}

type retriesKey struct{}

func withRetries(ctx context.Context, r retries) context.Context {
	return context.WithValue(ctx, retriesKey{}, r)
}

// retry repeats attempt, within bounds, while its failures may pass.
func (r *remote) retry(ctx context.Context, attempt func(context.Context) error) error {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = firstRetryDelay, 2
	var last error
	tries := 0
	allowed, _ := ctx.Value(retriesKey{}).(retries)
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if tries > 0 && allowed.before != nil {
			if last = allowed.before(last); last != nil {
				return struct{}{}, backoff.Permanent(last)
			}
		}
		tries++
		last = r.watch(ctx, attempt)
		var request *url.Error
		if errors.As(last, &request) {
			last = request.Err // the URL may hold credentials
		}
		var status *statusError
		switch {
		case last == nil:
		case errors.As(last, &status) && status.outOfQuota():
			return struct{}{}, backoff.Permanent(last)
		case status != nil && status.retryAfter > maxRetryAfter:
			last = fmt.Errorf("%w (it asks for a wait of %v)", last, status.retryAfter.Round(time.Second))
			return struct{}{}, backoff.Permanent(last)
		case tooLongMessage.MatchString(last.Error()):
			last = fmt.Errorf("%w: %w", ErrTooLong, last)
			return struct{}{}, backoff.Permanent(last)
		case status != nil && !status.temporary(),
			unreachable(last) && r.heard.Load() == nil && tries == maxFirstTries:
			return struct{}{}, backoff.Permanent(last)
		case status != nil && status.retryAfter > 0:
			return struct{}{}, &backoff.RetryAfterError{Duration: status.retryAfter}
		}
		return struct{}{}, last
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(cmp.Or(allowed.tries, maxTries)), backoff.WithMaxElapsedTime(0))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case tries > 1 && !errors.Is(last, ErrTooLong):
		return fmt.Errorf("after %d tries: %w", tries, last)
	}
	return last
}

func (e *statusError) outOfQuota() bool {
	return e.code == http.StatusTooManyRequests && strings.Contains(e.message, "insufficient_quota")
}

func (e *statusError) temporary() bool {
	return e.code >= 500 || e.code == http.StatusTooManyRequests || e.code == http.StatusRequestTimeout
}

func unreachable(err error) bool {
	var network *net.OpError
	return errors.As(err, &network) && network.Op == "dial"
}

// refused reports a failure that the server cannot have charged for.
func refused(err error) bool {
	return errors.As(err, new(*statusError)) || errors.Is(err, ErrTooLong) || unreachable(err)
}

// hopeless reports a failure that has outlasted its retries and cannot be one request's own.
func hopeless(err error) bool {
	var status *statusError
	if errors.As(err, &status) {
		return status.code == http.StatusUnauthorized || status.code == http.StatusPaymentRequired ||
			status.code == http.StatusTooManyRequests || status.retryAfter > maxRetryAfter
	}
	return unreachable(err) || errors.Is(err, errSilent)
}

// watch runs attempt until the server has been silent on all requests for too long.
// A time-out for each request would be spent waiting in the server's queue.
func (r *remote) watch(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for wait := silenceLimit; wait > 0; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			if wait = 0; r.heard.Load() != nil {
				wait = silenceLimit - time.Since(*r.heard.Load())
			}
		}
		cancel(backoff.Permanent(errSilent))
	}()
	err := attempt(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// remoteSeed fits the seed to servers that take 32 bits, or read -1 as "random".
func (r Request) remoteSeed() int64 { return int64(uint64(r.Seed) % (1<<31 - 1)) }

func (r Request) promptBytes() (n int) {
	for _, m := range r.Messages {
		n += len(m.Content)
	}
	return n
}

// The tokens that a chat template adds: usually for a message, and at most for a message and a request.
const (
	bytesPerToken     = 4
	usualMessageExtra = 5
	mostMessageExtra  = 8
	mostRequestExtra  = 128
)

func (r Request) likelyPromptTokens() int {
	return counted(0, r.promptBytes()) + usualMessageExtra*(len(r.Messages)+1)
}

// MostTokens bounds what a request costs, since no token is shorter than a byte.
func (r Request) MostTokens() int {
	return r.promptBytes() + mostMessageExtra*len(r.Messages) + mostRequestExtra + min(r.MaxTokens, math.MaxInt32)
}

// counted is a server's count of tokens or, if it gave none, an estimate from the
// number of bytes: a missing count must not make a reply free.
func counted(tokens, bytes int) int {
	if tokens > 0 {
		return tokens
	}
	return (bytes + bytesPerToken - 1) / bytesPerToken
}
