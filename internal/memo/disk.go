package memo

import (
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

const (
	formatVersion = 1
	shardCount    = 256  // a key's first byte picks its folder
	blockSize     = 4096 // files take up whole blocks
)

// record is the content of an entry's file.
type record struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // msgpack reads the tag
	Version  int
	Checksum uint32
	Value    []byte
}

func checksum(key Key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, value)
}

// disk keeps each entry in a file of its own, which appears by renaming, so
// processes need no locks between them. Each shard has an equal part of the limit.
// A process trims a shard to 7/8 of that, and may then add 1/8 without looking.
type disk struct {
	dir        string
	shardLimit int64
	shards     [shardCount]struct {
		sync.Mutex
		allowance int64
	}
}

func openDisk(dir string, limit int64) (*disk, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cache folder: %w", err)
	}
	return &disk{dir: dir, shardLimit: limit / shardCount}, nil
}

func (d *disk) path(key Key) string {
	name := hex.EncodeToString(key[:])
	return filepath.Join(d.dir, name[:2], name[2:])
}

// get returns an entry's encoded value, or nil.
func (d *disk) get(key Key) []byte {
	path := d.path(key)
	data, err := os.ReadFile(path)
	var r record
	if err != nil || msgpack.Unmarshal(data, &r) != nil || r.Version != formatVersion || r.Checksum != checksum(key, r.Value) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // trim drops the least recently used
	return r.Value
}

// put stores an entry if it can. It does not wait for the disk: what a crash
// leaves half written fails its checksum.
func (d *disk) put(key Key, value []byte) {
	data, err := msgpack.Marshal(record{Version: formatVersion, Checksum: checksum(key, value), Value: value})
	path, cost, headroom := d.path(key), onDisk(int64(len(data))), d.shardLimit/8
	dir := filepath.Dir(path)
	if err != nil || cost > headroom || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	shard := &d.shards[key[0]]
	shard.Lock()
	defer shard.Unlock()
	if shard.allowance < cost {
		trim(dir, d.shardLimit-headroom)
		shard.allowance = headroom
	}
	shard.allowance -= cost

	f, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return
	}
	_, err = f.Write(data)
	if f.Close() != nil || err != nil || os.Rename(f.Name(), path) != nil {
		os.Remove(f.Name())
	}
}

func onDisk(size int64) int64 { return max(1, (size+blockSize-1)/blockSize) * blockSize }

// trim removes a folder's oldest files until the rest fit in limit.
func trim(dir string, limit int64) {
	entries, _ := os.ReadDir(dir)
	files := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if limit -= onDisk(file.Size()); limit < 0 {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
