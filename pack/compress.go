package pack

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

const (
	// version is in every cache key. It must change whenever the same files would give other bytes.
	version = "pack 2"
	// On the models of the Kenney and KayKit kits, level 6 gives 10% more than Info-ZIP, and level 7 in blocks of 8 KB
	// gives 5.5% more: a small model changes from one kind of number to another that often, and each block has its own
	// code table. Text gains nothing from either.
	textLevel, binaryLevel = 6, 7
	binaryBlock            = 8 << 10
	// inMemory is the size of the largest file that is compressed in memory, and whose result holds its bytes.
	inMemory = 4 << 20
)

// A Cache remembers compressed entries. Whatever it returns must be intact.
type Cache interface {
	Lookup(cache.Key) (cache.Result, bool)
	Record(cache.Key, cache.Result) error
	PutFile(path string) (digest.Digest, int64, error)
	WriteTo(digest.Digest, io.Writer) error
}

func keyOf(kind string, parts ...digest.Digest) cache.Key {
	w := make(wire.Writer, 0, 128)
	w.String(version)
	w.String(kind)
	wire.WriteList(&w, parts, (*wire.Writer).Digest)
	return cache.Key(digest.Of(w))
}

// A body is an entry as it lies in the zip file.
type body struct {
	method uint16
	crc    uint32
	size   int64
	data   []byte // of a small entry
	spool  string // the file that holds a large, deflated one; a large, stored one is read from its output
}

// isCompressed knows, by their first bytes, the formats that deflating would hardly shrink.
func isCompressed(head []byte) bool {
	at := func(offset int, magic string) bool {
		return len(head) >= offset+len(magic) && string(head[offset:offset+len(magic)]) == magic
	}
	const ktx2Scheme = 44 // the offset of supercompressionScheme
	return at(0, "\x89PNG") || at(0, "\xff\xd8\xff") || at(0, "RIFF") && at(8, "WEBP") ||
		at(0, "\xabKTX 20") && !at(ktx2Scheme, "\x00\x00\x00\x00") ||
		at(0, "OggS") || at(0, "fLaC") || at(0, "ID3") || at(4, "ftyp") || at(0, "\x1a\x45\xdf\xa3") ||
		at(0, "wOF2") || at(0, "\x1f\x8b\x08") || at(0, "\x28\xb5\x2f\xfd")
}

// worthIt reports whether deflating saved enough to pay for inflating on every load.
func worthIt(deflated, size int64) bool { return deflated < size-size/64 }

// A compressor makes bodies for one goroutine.
type compressor struct {
	*job
	deflaters [binaryLevel + 1]*flate.Writer // by level
	scratch   bytes.Buffer
}

func (c *compressor) deflateTo(w io.Writer, level int) *flate.Writer {
	if c.deflaters[level] == nil {
		c.deflaters[level], _ = flate.NewWriter(w, level) // it fails only for a level that does not exist
	} else {
		c.deflaters[level].Reset(w)
	}
	return c.deflaters[level]
}

// deflate returns bytes that are good until the next call. Writing to memory cannot fail.
func (c *compressor) deflate(data []byte) []byte {
	level := textLevel
	if bytes.IndexByte(data[:min(len(data), 64)], 0) >= 0 {
		level = binaryLevel
	}
	c.scratch.Reset()
	w := c.deflateTo(&c.scratch, level)
	for ; level == binaryLevel && len(data) > binaryBlock*3/2; data = data[binaryBlock:] {
		_, _ = w.Write(data[:binaryBlock])
		_ = w.Flush()
	}
	_, _ = w.Write(data)
	_ = w.Close()
	return c.scratch.Bytes()
}

func changedError(path string) error {
	return &diag.Error{Message: path + " is missing, or does not match the manifest", Help: "pack again, with nothing else writing in that folder"}
}

// read returns a small entry's bytes, in the room that is left in arena if they fit.
func (j *job) read(e entry, arena *[]byte) ([]byte, error) {
	if e.text != nil {
		return e.text, nil
	}
	path := j.Folder + "/" + e.Path
	file, info, err := stamp.Open(path)
	if file == nil {
		return nil, errors.Join(err, changedError(path))
	}
	defer file.Close()
	start := len(*arena)
	*arena = slices.Grow(*arena, int(e.Size))[:start+int(e.Size)]
	data := (*arena)[start:]
	if _, err := io.ReadFull(file, data); err != nil || info.Size != e.Size || digest.Of(data) != e.Digest {
		return nil, errors.Join(err, changedError(path))
	}
	return data, nil
}

// stream writes a large entry's bytes to w.
func (j *job) stream(e entry, w io.Writer) error {
	path := j.Folder + "/" + e.Path
	file, _, err := stamp.Open(path)
	if file == nil {
		return errors.Join(err, changedError(path))
	}
	defer file.Close()
	sum, _, err := digest.Copy(w, file)
	if err == nil && sum != e.Digest {
		return changedError(path)
	}
	return err
}

// body may keep bytes in arena. A cache that cannot be written costs only time, so its errors are passed over.
func (c *compressor) body(e entry, arena *[]byte) (body, error) {
	key, large := keyOf("entry", e.Digest), e.text == nil && e.Size > inMemory
	// Galley's own entries change with every edit, so they are not worth keeping.
	cached := c.cache != nil && e.text == nil
	if cached {
		if b, ok := c.recall(key, large); ok {
			var err error
			if b.method == zip.Store && !large {
				b.data, err = c.read(e, arena)
			}
			return b, err
		}
	}
	var b body
	var err error
	if large {
		b, err = c.compressLarge(e)
	} else {
		b, err = c.compressSmall(e, arena)
	}
	if err == nil && cached {
		c.remember(key, b)
	}
	return b, err
}

func (c *compressor) remember(key cache.Key, b body) {
	var w wire.Writer
	w.Uint(uint64(b.method))
	w.Uint(uint64(b.crc))
	w.Uint(uint64(b.size))
	var blobs []digest.Digest
	if b.spool != "" {
		blob, _, err := c.cache.PutFile(b.spool)
		if err != nil {
			return
		}
		blobs = append(blobs, blob)
	} else if b.method == zip.Deflate {
		w = append(w, b.data...)
	}
	_ = c.cache.Record(key, cache.Result{Data: w, Blobs: blobs})
}

func (c *compressor) recall(key cache.Key, large bool) (body, bool) {
	result, ok := c.cache.Lookup(key)
	if !ok {
		return body{}, false
	}
	r := wire.NewReader(result.Data)
	b := body{method: uint16(r.Uint()), crc: uint32(r.Uint()), size: int64(r.Uint())}
	if b.data = r.Rest(); !large || b.method == zip.Store {
		return b, r.Err() == nil
	}
	if len(result.Blobs) != 1 {
		return body{}, false
	}
	var err error
	b.spool, _, err = c.spool(func(w io.Writer) error { return c.cache.WriteTo(result.Blobs[0], w) })
	return b, err == nil
}

func (c *compressor) compressSmall(e entry, arena *[]byte) (body, error) {
	data, err := c.read(e, arena)
	if err != nil {
		return body{}, err
	}
	b := body{method: zip.Store, crc: crc32.ChecksumIEEE(data), size: e.Size, data: data}
	if isCompressed(data) {
		return b, nil
	}
	if deflated := c.deflate(data); worthIt(int64(len(deflated)), e.Size) {
		b.method, b.size, b.data = zip.Deflate, int64(len(deflated)), bytes.Clone(deflated)
	}
	return b, nil
}

// A sniffer passes content on unless its first piece shows that it is compressed.
type sniffer struct {
	to               io.Writer
	started, stopped bool
}

func (s *sniffer) Write(data []byte) (int, error) {
	if !s.started {
		s.started, s.stopped = true, isCompressed(data)
	}
	if s.stopped {
		return len(data), nil
	}
	return s.to.Write(data)
}

func (c *compressor) compressLarge(e entry) (body, error) {
	crc, content := crc32.NewIEEE(), sniffer{}
	spool, size, err := c.spool(func(w io.Writer) error {
		deflater := c.deflateTo(w, binaryLevel)
		content.to = deflater
		return errors.Join(c.stream(e, io.MultiWriter(crc, &content)), deflater.Close())
	})
	if err != nil {
		return body{}, err
	}
	if content.stopped || !worthIt(size, e.Size) {
		return body{method: zip.Store, crc: crc.Sum32(), size: e.Size}, os.Remove(spool)
	}
	return body{method: zip.Deflate, crc: crc.Sum32(), size: size, spool: spool}, nil
}

// spool fills a new file in the staging folder.
func (j *job) spool(fill func(io.Writer) error) (path string, size int64, err error) {
	file, err := os.CreateTemp(j.staging, "spool")
	if err != nil {
		return "", 0, err
	}
	err = fill(file)
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if closeErr := errors.Join(seekErr, file.Close()); err == nil && closeErr != nil {
		err = fmt.Errorf("cannot write %s: %w", file.Name(), closeErr)
	}
	return file.Name(), size, err
}
