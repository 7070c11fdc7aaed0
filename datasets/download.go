package datasets

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2"

	"flowcanvas/internal/hub"
)

// A download is where a part is served.
type download struct {
	url    string
	sha256 string // without one, the file is checked by reading it and counting its tasks
	member string // if url is a zip archive
	as     string // its name in the cache, if not the part's first
	size   int    // its tasks, if not the whole part's
}

// fetch has read read the part from the cache, and downloads it first if need be. A
// file that fails its check is not kept. Its errors complete "it is not here, and ...".
func (p *part) fetch(ctx context.Context, folder string, opt Options, read func(paths ...string) (tasks int, err error)) ([]string, error) {
	d := p.download
	switch {
	case d.url == "":
		return nil, errors.New("it has no download")
	case opt.CacheDir == "":
		return nil, errors.New("there is no cache folder to download it to")
	}
	dest := filepath.Join(opt.CacheDir, "datasets", folder, cmp.Or(d.as, p.files[0]))
	var err error
	if d.sha256 != "" {
		err = hub.Download(ctx, d.url, d.sha256, dest, opt.Progress)
	} else if _, missing := os.Stat(dest); missing != nil {
		if err = d.saveTo(ctx, dest, opt.Progress); err != nil {
			err = fmt.Errorf("downloading %s: %w", d.url, err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("it cannot be fetched: %w", err)
	}
	tasks, err := read(dest)
	if want := cmp.Or(d.size, p.size); err == nil && d.sha256 == "" && tasks != want {
		err = fmt.Errorf("it has %d tasks, not %d", tasks, want)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not the file expected: %w", d.url, errors.Join(err, os.Remove(dest)))
	}
	return []string{dest}, nil
}

// saveTo downloads a file that has no pinned hash, and never leaves dest half written.
func (d download) saveTo(ctx context.Context, dest string, progress hub.Progress) error {
	if err := os.MkdirAll(filepath.Dir(dest), 0o777); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	var body io.Reader = response.Body
	if progress != nil {
		if bar := progress(path.Base(d.url), response.ContentLength); bar != nil {
			defer bar.Close()
			body = io.TeeReader(body, bar)
		}
	}
	if d.member != "" {
		if body, err = zipMember(body, d.member); err != nil {
			return err
		}
	}
	file, err := renameio.NewPendingFile(dest, renameio.WithTempDir(filepath.Dir(dest)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := io.Copy(file, benchmarkLimits.bounded(body)); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// zipMember opens the file of that name, in whichever folder of the archive it is.
func zipMember(archive io.Reader, name string) (io.Reader, error) {
	data, err := io.ReadAll(userLimits.bounded(archive))
	if err != nil {
		return nil, err
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	for _, file := range files.File {
		if path.Base(file.Name) == name {
			return file.Open()
		}
	}
	return nil, fmt.Errorf("the archive has no %s", name)
}
