package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxFailures = 5   // attempts in a row that gain nothing
	maxAttempts = 100 // however much each gains
)

// firstDelay is the wait before the first retry. Tests shorten it.
var firstDelay = 500 * time.Millisecond

// advanced marks the failure of an attempt that got part of the way.
type advanced struct{ error }

func (a advanced) Unwrap() error { return a.error }

// retry repeats attempt with backoff until it succeeds or stops making headway.
func retry(ctx context.Context, attempt func() error) error {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = firstDelay, 2
	failures := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := attempt()
		if failures++; errors.As(err, new(advanced)) {
			failures = 0
			delays.Reset()
		}
		if failures == maxFailures {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(0))
	return err
}

// statusError is an HTTP failure, with the Hub's name for it if it gave one.
type statusError struct {
	code    int
	hubCode string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("HTTP %d %s", e.code, http.StatusText(e.code))
}

func (e *statusError) temporary() bool {
	return e.code >= 500 || e.code == http.StatusTooManyRequests || e.code == http.StatusRequestTimeout
}

// stallLimit is how long a server may send nothing.
func stallLimit() time.Duration {
	if d, err := time.ParseDuration(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT") + "s"); err == nil && d > 0 {
		return d
	}
	return 30 * time.Second
}

// send makes one request, for the bytes from offset on, and passes the response to
// read unless it is a failure. It gives up when the server stalls.
func send(ctx context.Context, client *http.Client, method, address string, offset int64, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := stallLimit()
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the server sent nothing for %v", limit)) })
	defer timer.Stop()

	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return backoff.Permanent(err)
	}
	req.Header.Set("Accept-Encoding", "identity")
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	resp, err := client.Do(req)
	if err != nil {
		return cause(ctx, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 400 {
		status := &statusError{resp.StatusCode, resp.Header.Get("X-Error-Code")}
		if status.temporary() {
			return status
		}
		return backoff.Permanent(status)
	}
	resp.Body = watchedBody{resp.Body, ctx, timer, limit}
	return read(resp)
}

// cause returns why a request failed, without its URL, which may be signed.
func cause(ctx context.Context, err error) error {
	var failed *url.Error
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &failed):
		return failed.Err
	}
	return err
}

// watchedBody restarts the stall timer at every read.
type watchedBody struct {
	io.ReadCloser
	ctx   context.Context
	timer *time.Timer
	limit time.Duration
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.limit)
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		err = cause(b.ctx, err)
	}
	return n, err
}
