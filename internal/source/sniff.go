package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/binlogsql/binlogsql/decoder/event"
)

type logKind int

const (
	foreign logKind = iota
	binaryLog
	relayLog
	encrypted
	innoDBLog
)

// The head of a log is its magic number and its first event's header.
const (
	flagsOffset = event.FirstOffset + event.FlagsAt
	headSize    = event.FirstOffset + event.HeaderSize
)

func kindOf(head []byte) logKind {
	switch {
	case bytes.HasPrefix(head, []byte(event.EncryptedMagic)):
		return encrypted
	case bytes.HasPrefix(head, []byte(event.InnoDBMagic)):
		return innoDBLog
	case !bytes.HasPrefix(head, []byte(event.Magic)):
		return foreign
	case len(head) > flagsOffset && head[flagsOffset]&event.FlagRelay != 0:
		return relayLog
	}
	return binaryLog
}

// checkMagic takes the first four bytes of a stream, or all of a shorter one.
func checkMagic(head []byte) error {
	switch {
	case len(head) == 0:
		return errors.New("not a binary log: it is empty")
	case kindOf(head) == foreign:
		return fmt.Errorf("not a binary log: it starts with % x, not fe 62 69 6e", head)
	}
	return nil
}

// readHead gives as much of a head as a file of a directory has, compressed or not.
func (s *Set) readHead(ctx context.Context, d *directory, name string) ([]byte, error) {
	file, err := d.file(name)
	if errors.Is(err, errIrregular) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	head, err := file.Bytes.Start(ctx, headSize)
	if err != nil || compressionOf(head, path.Ext(name)) == nil {
		return head, err
	}
	return s.archiveOf(file).start(ctx, headSize)
}
