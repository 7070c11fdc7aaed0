package memo

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	formatVersion = 2
	headerSize    = 5
	shardCount    = 256    // a key's first byte picks its folder
	blockSize     = 4096   // files take up whole blocks
	unfinished    = "new-" // starts the name of a file that is being written
)

// header is the start of an entry's file: the version, then the CRC-32 of key and
// value. The value, in MessagePack, is the rest, and is decoded only if it is intact.
func header(key Key, value []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, value)
	return binary.BigEndian.AppendUint32([]byte{formatVersion}, sum)
}

// disk keeps each entry in a file of its own, which appears by renaming, so
// processes need no locks between them. Each shard has an equal part of the limit.
// A process trims a shard to 7/8 of that, and may then add 1/8 without looking.
type disk struct {
	dir        string
	readOnly   bool
	shardLimit int64
	shards     [shardCount]struct {
		sync.Mutex
		allowance int64
	}
}

func openDisk(dir string, limit int64, readOnly bool) (*disk, error) {
	if readOnly {
		return &disk{dir: dir, readOnly: true}, nil
	}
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
	if err != nil || len(data) <= headerSize || !bytes.Equal(data[:headerSize], header(key, data[headerSize:])) {
		return nil
	}
	if !d.readOnly {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // trim drops the least recently used
	}
	return data[headerSize:]
}

// put stores an entry if it can. It does not wait for the disk: what a crash
// leaves half written fails its checksum.
func (d *disk) put(key Key, value []byte) {
	data := append(header(key, value), value...)
	path, cost, headroom := d.path(key), onDisk(int64(len(data))), d.shardLimit/8
	dir := filepath.Dir(path)
	if d.readOnly || cost > headroom || os.MkdirAll(dir, 0o700) != nil {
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

	f, err := os.CreateTemp(dir, unfinished)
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
	entries, _ := readShard(dir)
	for _, entry := range Surplus(entries, limit, time.Time{}) {
		_ = entry.Remove() // the next trim tries again
	}
}
