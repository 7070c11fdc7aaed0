package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

// configFile is the file that every model has.
const configFile = "config.json"

var (
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	etagPattern   = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

// missing is the reason why a file is absent. It is [fs.ErrNotExist].
type missing string

func (m missing) Error() string      { return string(m) }
func (missing) Is(target error) bool { return target == fs.ErrNotExist }

const (
	errNoFile  = missing("the model has no such file")
	errOffline = missing("it is not in the cache while HF_HUB_OFFLINE is set")
)

// remote is one commit of a model on the Hub, and its place in the cache.
type remote struct {
	settings
	name, commit string
	base         *url.URL
	transport    http.RoundTripper
	progress     Progress
}

// metadata is what the Hub says about a file.
type metadata struct {
	commit, etag string
	size         int64
}

func (r *remote) folder() string { return "models--" + strings.ReplaceAll(r.name, "/", "--") }

func (r *remote) path(parts ...string) string {
	return filepath.Join(r.cache, r.folder(), filepath.Join(parts...))
}

func (r *remote) snapshot(file string) string { return r.path("snapshots", r.commit, file) }

func (r *remote) url(file string) string {
	u := *r.base
	u.Path += "/" + r.name + "/resolve/" + cmp.Or(r.commit, "main") + "/" + file
	return u.String()
}

// openRemote pins a model to its cached commit, or else to the Hub's newest.
func openRemote(ctx context.Context, name string, progress Progress) (*remote, error) {
	s, err := readSettings()
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(s.endpoint)
	if err != nil || base.Host == "" {
		return nil, errors.New("HF_ENDPOINT is not an http or https address")
	}
	r := &remote{settings: s, name: name, base: base, progress: progress, transport: bearer{base, s.token}}
	ref, _ := os.ReadFile(r.path("refs", "main"))
	if r.commit = strings.TrimSpace(string(ref)); commitPattern.MatchString(r.commit) && exists(r.snapshot("")) {
		return r, nil
	}
	if r.offline {
		return nil, errOffline
	}
	r.commit = ""
	meta, err := r.head(ctx, configFile)
	if err != nil {
		return nil, r.explain(err)
	}
	if r.commit = meta.commit; !commitPattern.MatchString(r.commit) {
		return nil, fmt.Errorf("%s did not name its commit; check HF_ENDPOINT", base.Host)
	}
	if err = r.store(ctx, configFile, meta); err == nil {
		err = writeFile(r.path("refs", "main"), r.commit)
	}
	if err != nil {
		return nil, fmt.Errorf("fetching its %s failed: %w", configFile, err)
	}
	return r, nil
}

// explain says what a failed request means for the model as a whole.
func (r *remote) explain(err error) error {
	var status *statusError
	switch host := r.base.Host; {
	case !errors.As(err, &status) || status.temporary():
		return fmt.Errorf("asking %s for it failed: %w", host, err)
	case status.hubCode == "GatedRepo":
		return fmt.Errorf("it is gated: accept its terms on %s and set HF_TOKEN", host)
	case status.hubCode == "EntryNotFound":
		return fmt.Errorf("it has no %s on %s, so it is not a model that transformers saved", configFile, host)
	default:
		return fmt.Errorf("%s does not offer it (%w): check the name, or set HF_TOKEN if it is private", host, err)
	}
}

// lookUp describes a file that is not in the snapshot, and remembers if the model
// does not have it.
func (r *remote) lookUp(ctx context.Context, file string) (metadata, error) {
	marker := r.path(".no_exist", r.commit, file)
	if exists(marker) || r.unlisted(file) {
		return metadata{}, errNoFile
	}
	if r.offline {
		return metadata{}, errOffline
	}
	meta, err := r.head(ctx, file)
	if err == nil {
		return meta, nil
	}
	var status *statusError
	if !errors.As(err, &status) || status.code != http.StatusNotFound {
		return meta, r.explain(err)
	}
	if status.hubCode != "EntryNotFound" {
		// A mirror may not say whether it lacks the file or the whole commit.
		if _, err := r.head(ctx, configFile); err != nil {
			return meta, r.explain(err)
		}
	}
	_ = writeFile(marker, "") // in a read-only cache, we just ask again next time
	return meta, errNoFile
}

// unlisted reports whether huggingface_hub has cached a list of the commit's
// files, and file is not in it.
func (r *remote) unlisted(file string) bool {
	var tree struct {
		Version int                 `json:"format_version"`
		Files   map[string]struct{} `json:"files"`
	}
	data, err := os.ReadFile(r.path("trees", r.commit+".json"))
	if err != nil || json.Unmarshal(data, &tree) != nil || tree.Version != 1 {
		return false
	}
	_, listed := tree.Files[file]
	return !listed
}

func (r *remote) head(ctx context.Context, file string) (meta metadata, err error) {
	// A redirect that describes the file leads to storage, which knows less.
	client := &http.Client{Transport: r.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		if next.Response.Header.Get("X-Linked-Etag") != "" && next.Response.Header.Get("X-Linked-Size") != "" {
			return http.ErrUseLastResponse
		}
		meta.note(next.Response.Header)
		return nil
	}}
	err = retry(ctx, func() error {
		meta = metadata{}
		return send(ctx, client, http.MethodHead, r.url(file), 0, func(resp *http.Response) error {
			meta.note(resp.Header)
			meta.etag = strings.Trim(strings.TrimPrefix(cmp.Or(meta.etag, resp.Header.Get("ETag")), "W/"), `"`)
			meta.size = resp.ContentLength
			if size, err := strconv.ParseInt(resp.Header.Get("X-Linked-Size"), 10, 64); err == nil {
				meta.size = size
			}
			return nil
		})
	})
	if err == nil && (!etagPattern.MatchString(meta.etag) || meta.size < 0) {
		err = errors.New("the reply has no usable hash and size; check HF_ENDPOINT")
	}
	return meta, err
}

// note keeps the first commit and hash that a chain of redirects gives.
func (m *metadata) note(h http.Header) {
	m.commit = cmp.Or(m.commit, h.Get("X-Repo-Commit"))
	m.etag = cmp.Or(m.etag, h.Get("X-Linked-Etag"))
}

func (r *remote) fetch(ctx context.Context, file string) error {
	meta, err := r.lookUp(ctx, file)
	if err != nil {
		return err
	}
	return r.store(ctx, file, meta)
}

// store downloads a file's blob unless it is cached, and links the snapshot to it.
func (r *remote) store(ctx context.Context, file string, meta metadata) error {
	blob, link := r.path("blobs", meta.etag), r.snapshot(file)
	return locked(ctx, filepath.Join(r.cache, ".locks", r.folder(), meta.etag+".lock"), func() error {
		if info, err := os.Stat(blob); err != nil || info.Size() != meta.size {
			t := transfer{
				client: &http.Client{Transport: r.transport}, url: r.url(file),
				name: r.name + "/" + file, size: meta.size, digest: meta.etag, progress: r.progress,
			}
			if err := t.saveTo(ctx, blob); err != nil {
				return err
			}
		}
		target, err := filepath.Rel(filepath.Dir(link), blob)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
			return err
		}
		return renameio.Symlink(target, link)
	})
}

// bearer adds the token to requests for the Hub itself. net/http would pass it on
// to subdomains and other ports.
type bearer struct {
	hub   *url.URL
	token string
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if b.token != "" && req.URL.Scheme == b.hub.Scheme && req.URL.Host == b.hub.Host {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text), 0o666)
}
