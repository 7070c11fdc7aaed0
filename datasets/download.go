package datasets

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	if err := d.saveTo(ctx, dest, opt.Progress); err != nil {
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

// saveTo does nothing if dest is there already, and never leaves it half written.
func (d download) saveTo(ctx context.Context, dest string, progress hub.Progress) error {
	if d.member == "" {
		return hub.Download(ctx, d.url, d.sha256, dest, progress)
	}
	if _, err := os.Stat(dest); err == nil {
		return nil
	}
	archive := dest + ".zip"
	if err := hub.Download(ctx, d.url, d.sha256, archive, progress); err != nil {
		return err
	}
	defer os.Remove(archive)
	data, err := unzip(archive, d.member)
	if err != nil {
		return fmt.Errorf("%s: %w", d.url, err)
	}
	return renameio.WriteFile(dest, data, 0o666)
}

// unzip reads the file of that name, in whichever folder of the archive it is.
func unzip(archive, name string) ([]byte, error) {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	for _, file := range files.File {
		if path.Base(file.Name) == name {
			member, err := file.Open()
			if err != nil {
				return nil, err
			}
			defer member.Close()
			return io.ReadAll(userLimits.bounded(member))
		}
	}
	return nil, fmt.Errorf("the archive has no %s", name)
}
