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
	// longestPayload is the longest compressed transaction that is read into memory at once.
	longestPayload = 4 << 20
)

// Reader gives the events in a range of a file, each verified. The zero value
// is ready for Reset, and keeps its buffer from range to range.
type Reader struct {
	Event
	// Format is the description in force. Format description events change it.
	Format Format

	file  io.ReaderAt
	limit int64
	// buf[next:verified] are verified bytes from Event.End on, and buf[verified:] is read but not yet examined.
	buf            []byte
	next, verified int
	// upcoming is the size of the next event if that is among the verified bytes, and otherwise 0.
	upcoming int
	trailer  int
	// drift is log_pos less the true end, of the last verified event.
	drift uint32
	err   error
}

// VerifiedFile is a file that can spare a Reader its checksums.
type VerifiedFile interface {
	io.ReaderAt
	// Verified tells that all bytes read so far are the same that another Reader has found sound.
	Verified() bool
}

// Reset starts on the events from start up to limit.
func (r *Reader) Reset(file io.ReaderAt, start, limit int64, format Format) {
	*r = Reader{Event: Event{End: start}, Format: format, file: file, limit: limit, buf: r.buf[:0], trailer: format.trailer()}
}

// Next moves to the next event. After false, see Err.
func (r *Reader) Next() bool {
	size := r.upcoming
	if size == 0 {
		return r.refill()
	}
	b := r.buf[r.next:r.verified]
	r.frame(b, size-r.trailer)
	r.next, r.Offset, r.End, r.upcoming = r.next+size, r.End, r.End+int64(size), 0
	if len(b)-size >= HeaderSize {
		header := b[size : size+HeaderSize : size+HeaderSize]
		if next := int(le.Uint32(header[SizeAt:])); next <= len(b)-size && next >= HeaderSize+r.trailer && Type(header[typeAt]) != FormatDescription {
			r.upcoming = next
		}
	}
	return true
}

// Block is the buffer that the current event lies in.
func (r *Reader) Block() []byte { return r.buf }

// Buffered tells whether Next will leave Block as it is.
func (r *Reader) Buffered() bool { return r.upcoming != 0 }

// Err is nil at the clean end of the range, and otherwise an *Error.
func (r *Reader) Err() error { return r.err }

// refill is Next for an event that has yet to be read or verified.
func (r *Reader) refill() bool {
	if r.err != nil || r.End == r.limit {
		return false
	}
	r.rest = nil
	if err := r.verify(); err != nil {
		r.err = &Error{r.End, err}
		return false
	}
	return r.rest != nil || r.Next()
}

func (r *Reader) verify() error {
	if r.limit-r.End < HeaderSize {
		return ErrTorn
	}
	if err := r.load(HeaderSize); err != nil {
		return err
	}
	header := r.buf[r.next:]
	size, typ := int64(le.Uint32(header[SizeAt:])), Type(header[typeAt])
	switch {
	case size < int64(HeaderSize+r.trailer):
		return errLength
	case size > r.limit-r.End:
		return r.overrun(le.Uint32(header[LogPosAt:]), size)
	case typ == TransactionPayload && size > longestPayload:
		return r.leaveInFile(size)
	case size > max(int64(cap(r.buf)), blockSize):
		if err := r.verifyUnbuffered(size); err != nil {
			return err
		}
	}
	if err := r.load(int(size)); err != nil {
		return err
	}
	switch {
	case typ == FormatDescription:
		return r.adoptFormat(r.buf[r.next : r.next+int(size)])
	case r.fileIsVerified():
		r.verified, r.upcoming = len(r.buf), int(size)
		return nil
	}
	length, last := wholeEvents(r.buf[r.next:], r.Format.Checksum)
	if length == 0 {
		return errChecksum
	}
	r.accept(length, last)
	return nil
}

func (r *Reader) fileIsVerified() bool {
	file, ok := r.file.(VerifiedFile)
	return ok && file.Verified()
}

// leaveInFile moves to a long compressed transaction, of which only the start is read into Body.
func (r *Reader) leaveInFile(size int64) error {
	if err := r.load(blockSize); err != nil {
		return err
	}
	if err := r.verifyUnbuffered(size); err != nil {
		return err
	}
	start := r.buf[r.next:]
	r.frame(start, blockSize)
	r.rest = io.NewSectionReader(r.file, r.End+blockSize, size-blockSize-int64(r.trailer))
	r.Offset, r.End = r.End, r.End+size
	r.drift = le.Uint32(start[LogPosAt:]) - uint32(r.End)
	r.buf, r.next, r.verified = r.buf[:0], 0, 0
	return nil
}

// accept marks the next length bytes as verified. Their last event starts at last.
func (r *Reader) accept(length, last int) {
	r.verified, r.upcoming = r.next+length, int(le.Uint32(r.buf[r.next+SizeAt:]))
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
	if !r.Format.Checksum || r.fileIsVerified() {
		return nil
	}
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
