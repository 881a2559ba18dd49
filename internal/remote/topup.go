package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
)

// topUp makes a log's copy as long as the listing says, by appending. It must be pinned.
func (m *mirror) topUp(ctx context.Context, log listedLog) error {
	c, flags := m.Copies[log.name], os.O_RDWR
	if c != nil && (c.FinalSize != 0 || log.active && c.Size == log.size) {
		return nil
	}
	if err := m.store.cache.CheckSize(log.size); err != nil {
		return err
	}
	if c == nil {
		c, flags = &logCopy{Size: event.FirstOffset, Anchor: event.FirstOffset}, flags|os.O_CREATE|os.O_TRUNC
		m.Copies[log.name] = c
	}
	f, err := m.open(log.name, flags)
	if err != nil {
		return err
	}
	start := c.Size
	if start < log.size {
		err = m.extend(ctx, log, c, f)
		m.fetched += c.Size - start
		m.store.cache.Grew(c.Size - start)
	}
	if err == nil {
		err = markInUse(f, log.active)
	}
	if err = errors.Join(err, f.Close()); err == nil && !log.active {
		c.FinalSize = log.size
	}
	return err
}

func (m *mirror) extend(ctx context.Context, log listedLog, c *logCopy, f *cache.File) error {
	if c.Size == event.FirstOffset {
		if _, err := f.WriteAt([]byte(event.Magic), 0); err != nil {
			return err
		}
	}
	if m.dump == nil || m.dump.name != log.name || m.dump.offset != c.Size {
		if err := m.compare(ctx, log); err != nil {
			return err
		}
	}
	w := bufio.NewWriterSize(io.NewOffsetWriter(f, c.Size), 256<<10)
	err := m.appendTo(w, c, log.size)
	c.Young = c.Young || c.Created == m.now
	if flushErr := w.Flush(); flushErr != nil {
		delete(m.Copies, log.name)
		return errors.Join(fmt.Errorf("copying it to the cache: %w", flushErr), f.Truncate(0))
	}
	if err == nil {
		return nil
	}
	m.endDump()
	if !log.active && (errors.Is(err, errCut) || errors.Is(err, errFileEnded)) {
		err = nil // The server has no more of it.
	}
	return errors.Join(err, f.Truncate(c.Size))
}

// checkSealed stops a plain copy at the event with which MariaDB and Percona Server 5.7
// begin a log's encrypted part. Their listings do not tell of it.
func (m *mirror) checkSealed() error {
	const perconaStartEncryption = 159
	if kind := m.dump.kind(); m.store.seal == nil && (kind == event.StartEncryption || kind == perconaStartEncryption) {
		return errEncrypted
	}
	return nil
}

func (m *mirror) appendTo(w io.Writer, c *logCopy, size int64) error {
	for d := m.dump; c.Size < size; {
		if err := d.nextInFile(); err != nil {
			return err
		}
		if err := m.checkSealed(); err != nil {
			return err
		}
		if !d.inPlace() {
			return fmt.Errorf("the server left out events at %d", c.Size)
		}
		if c.Size+d.size > size {
			return errStale
		}
		// Put back if the event does not arrive whole, so that Anchor stays within Size.
		anchor := c.Anchor
		c.note(d.stream)
		if err := d.write(w); err != nil {
			c.Anchor = anchor
			return err
		}
		c.Size = d.offset
	}
	return nil
}

// markInUse keeps the one bit that a server changes in place as it is there.
func markInUse(f *cache.File, inUse bool) error {
	var flags [1]byte
	if _, err := f.ReadAt(flags[:], event.FirstOffset+event.FlagsAt); err != nil {
		return fmt.Errorf("the server sent none of it: %w", err)
	}
	if inUse == (flags[0]&event.FlagInUse != 0) {
		return nil
	}
	flags[0] ^= event.FlagInUse
	_, err := f.WriteAt(flags[:], event.FirstOffset+event.FlagsAt)
	return err
}
