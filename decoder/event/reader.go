package event

import (
	"errors"
	"hash/crc32"
	"io"
)

const (
	// blockSize keeps a block in the processor's cache from the read to the last use.
	blockSize = 256 << 10
	// padding follows the last event of a block, so that its last bytes can be loaded as a word.
	padding = 8
	// A buffer that a long event has made larger than largestKept is dropped after it.
	largestKept = 8 << 20
)

// Reader gives the events in a range of a file, each verified. The zero value
// is ready for Reset, and keeps its buffer from range to range.
type Reader struct {
	Event
	// Format is the description in force. Format description events change it.
	Format Format

	file  io.ReaderAt
	limit int64
	// buf[next:verified] are whole, verified events from Event.End on, and
	// buf[verified:] is read but not yet examined.
	buf            []byte
	next, verified int
	trailer        int
	// drift is log_pos less the true end, of the last verified event.
	drift uint32
	err   error
}

// Reset starts on the events from start up to limit.
func (r *Reader) Reset(file io.ReaderAt, start, limit int64, format Format) {
	*r = Reader{Event: Event{End: start}, Format: format, file: file, limit: limit, buf: r.buf[:0], trailer: format.trailer()}
}

// Next moves to the next event. After false, see Err.
func (r *Reader) Next() bool {
	if r.next == r.verified && !r.refill() {
		return false
	}
	r.frame(r.buf[r.next:], r.trailer)
	r.next += int(r.Size)
	r.Offset = r.End
	r.End += int64(r.Size)
	return true
}

// Block is the buffer that the current event lies in.
func (r *Reader) Block() []byte { return r.buf }

// Buffered tells whether Next will leave Block as it is.
func (r *Reader) Buffered() bool { return r.next < r.verified }

// Err is nil at the clean end of the range, and otherwise an *Error.
func (r *Reader) Err() error { return r.err }

// refill verifies at least one more event, or ends the reading.
func (r *Reader) refill() bool {
	if r.err != nil || r.End == r.limit {
		return false
	}
	if err := r.verify(); err != nil {
		r.err = &Error{r.End, err}
		return false
	}
	return true
}

func (r *Reader) verify() error {
	if r.limit-r.End < HeaderSize {
		return ErrTorn
	}
	if err := r.load(HeaderSize); err != nil {
		return err
	}
	header := r.buf[r.next:]
	size, isFormat := int64(le.Uint32(header[SizeAt:])), Type(header[typeAt]) == FormatDescription
	switch {
	case size < int64(HeaderSize+r.trailer):
		return errLength
	case size > r.limit-r.End:
		return r.overrun(le.Uint32(header[LogPosAt:]), size)
	case size > max(int64(cap(r.buf)), blockSize) && r.Format.Checksum:
		if err := r.verifyUnbuffered(size); err != nil {
			return err
		}
	}
	if err := r.load(int(size)); err != nil {
		return err
	}
	if isFormat {
		return r.adoptFormat(r.buf[r.next : r.next+int(size)])
	}
	length, last := wholeEvents(r.buf[r.next:], r.Format.Checksum)
	if length == 0 {
		return errChecksum
	}
	r.accept(length, last)
	return nil
}

// accept marks the next length bytes as verified. Their last event starts at last.
func (r *Reader) accept(length, last int) {
	r.verified = r.next + length
	r.drift = le.Uint32(r.buf[r.next+last+LogPosAt:]) - uint32(r.End+int64(length))
}

func (r *Reader) adoptFormat(b []byte) error {
	format, err := parseFormat(b)
	if err != nil {
		return err
	}
	format.Relay = format.Relay || r.Format.Relay
	r.Format, r.trailer = format, format.trailer()
	r.accept(len(b), 0)
	return nil
}

// load makes the buffer hold at least n bytes from r.next on.
func (r *Reader) load(n int) error {
	held := r.buf[r.next:]
	if len(held) >= n {
		return nil
	}
	want := int(min(int64(max(n, blockSize)), r.limit-r.End))
	if cap(r.buf) < want+padding || cap(r.buf) > largestKept && want <= blockSize {
		r.buf = make([]byte, want+min(want, blockSize)/4+padding)
	}
	r.buf, r.next, r.verified = r.buf[:want], 0, 0
	copy(r.buf, held)
	got, err := r.file.ReadAt(r.buf[len(held):], r.End+int64(len(held)))
	if len(held)+got == want {
		return nil
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the file shrank while it was being read")
	}
	return err
}

// verifyUnbuffered checks a long event in pieces, so that a damaged length
// never costs the memory that it claims.
func (r *Reader) verifyUnbuffered(size int64) error {
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(r.file, r.End, size)); err != nil {
		return err
	}
	if sum.Sum32() != residue {
		return errChecksum
	}
	return nil
}

// overrun tells a cut from a damaged length, for an event that claims more
// bytes than there are. Both must not look alike, or damage would hide rows.
func (r *Reader) overrun(logPos uint32, size int64) error {
	if logPos-uint32(r.End+size) == r.drift {
		return ErrTorn
	}
	if logPos != 0 && !r.Format.Relay {
		return errLength
	}
	// log_pos proves nothing here, but a later transaction does.
	if _, found := FindTransaction(r.file, r.End+1, r.limit, r.Format); found {
		return errLength
	}
	return ErrTorn
}
