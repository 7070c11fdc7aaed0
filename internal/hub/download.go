package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"
)

// maxUnsized bounds a download whose size we do not know in advance.
const maxUnsized = 8 << 30

var errDamaged = errors.New("the downloaded file does not have the expected hash and size")

// Download makes destPath a copy of url, whose SHA-256 is the hexadecimal digest, if
// that is given. It does nothing if destPath already is one, and never leaves it half written.
func Download(ctx context.Context, url, digest, destPath string, progress Progress) error {
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size && digest != "" {
		return fmt.Errorf("downloading %s: %q is not a SHA-256", url, digest)
	}
	t := transfer{
		client: http.DefaultClient, url: url,
		name: filepath.Base(destPath), size: -1, digest: strings.ToLower(digest), progress: progress,
	}
	if t.verify(destPath) == nil {
		return nil
	}
	err := locked(ctx, destPath+".lock", func() error {
		if t.verify(destPath) == nil {
			return nil
		}
		return t.saveTo(ctx, destPath)
	})
	if err != nil {
		return fmt.Errorf("downloading %s: %w", url, err)
	}
	return nil
}

// locked runs f while holding a lock file against other goroutines and processes.
func locked(ctx context.Context, path string, f func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	lock := flock.New(path, flock.SetPermissions(0o664))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

// transfer is the download of one file.
type transfer struct {
	client    *http.Client
	url, name string
	size      int64  // -1 if unknown
	digest    string // SHA-256 or Git blob hash; any other ETag cannot be checked
	progress  Progress
	bar       io.WriteCloser
}

// saveTo downloads to a partial file, which a later call resumes if this one is
// cut off, and renames it to dest once verified. The caller holds dest's lock.
func (t *transfer) saveTo(ctx context.Context, dest string) error {
	if err := os.MkdirAll(filepath.Dir(dest), 0o777); err != nil {
		return err
	}
	partial := dest + ".canvas.incomplete"
	resumed := exists(partial)
	if err := t.fill(ctx, partial); err != nil {
		return err
	}
	if err := t.verify(partial); err != nil {
		if os.Remove(partial) == nil && resumed {
			return t.saveTo(ctx, dest) // the damage may be in the earlier part
		}
		return err
	}
	return os.Rename(partial, dest)
}

func (t *transfer) fill(ctx context.Context, path string) error {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		if t.bar != nil {
			t.bar.Close()
			t.bar = nil
		}
		f.Close()
	}()
	if err := retry(ctx, func() error { return t.extend(ctx, f) }); err != nil {
		return err
	}
	return f.Sync()
}

// extend appends what f still lacks, as far as one request gets.
func (t *transfer) extend(ctx context.Context, f *os.File) error {
	have, err := f.Seek(0, io.SeekEnd)
	if err != nil || t.size >= 0 && have >= t.size {
		return backoff.Permanent(err)
	}
	err = send(ctx, t.client, http.MethodGet, t.url, have, func(resp *http.Response) error {
		size, limit := t.size, t.size+1
		if size < 0 {
			size, limit = resp.ContentLength, maxUnsized
			if size >= 0 && resp.StatusCode == http.StatusPartialContent {
				size += have
			}
		}
		if t.bar == nil && t.progress != nil {
			if t.bar = t.progress(t.name, size); t.bar != nil {
				_, _ = io.Copy(t.bar, io.NewSectionReader(f, 0, have))
			}
		}
		var out io.Writer = f
		if t.bar != nil {
			out = io.MultiWriter(f, t.bar)
		}
		var n int64
		if resp.StatusCode != http.StatusPartialContent { // the server ignored the range
			_, err = io.CopyN(io.Discard, resp.Body, have)
		}
		if err == nil {
			n, err = io.Copy(out, io.LimitReader(resp.Body, limit-have))
		}
		if err == nil && have+n < size {
			err = io.ErrUnexpectedEOF
		}
		var disk *os.PathError
		switch {
		case errors.As(err, &disk):
			return backoff.Permanent(err)
		case err != nil && n > 0:
			return advanced{fmt.Errorf("the download was cut off after %d bytes: %w", have+n, err)}
		case err != nil:
			return fmt.Errorf("the download was cut off after %d bytes: %w", have, err)
		}
		return nil
	})
	var status *statusError
	if errors.As(err, &status) && status.code == http.StatusRequestedRangeNotSatisfiable {
		return nil // f is complete or too long, and verify tells which
	}
	return err
}

func (t *transfer) verify(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil {
		return err
	} else if t.size >= 0 && info.Size() != t.size {
		return errDamaged
	}
	sum := sha256.New()
	switch want, err := hex.DecodeString(t.digest); {
	case err == nil && len(want) == sha1.Size:
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", t.size)
	case err != nil || len(want) != sha256.Size:
		return nil
	}
	if _, err := io.Copy(sum, f); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != t.digest {
		return errDamaged
	}
	return nil
}
