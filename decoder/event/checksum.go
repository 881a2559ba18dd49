package event

import "hash/crc32"

const (
	// residue is the CRC-32 of any bytes followed by their own CRC-32.
	residue = 0x2144df1c
	// restart, XORed into that trailing CRC-32, brings the CRC register back to
	// its initial state at the end of the event.
	restart = 0x6dd90a9d
)

// wholeEvents measures the run of whole, sound events at the start of b, up to
// the next format description, and says where the last of them starts.
//
// Most events are too short for the processor's fast CRC. With restart applied
// to each stored checksum, one CRC over the whole run is 0 if all of them hold,
// and fails on a damaged event exactly when the event's own would. The stored
// checksums of the run are spent afterwards.
func wholeEvents(b []byte, checksummed bool) (length, last int) {
	least := int64(HeaderSize)
	if checksummed {
		least += checksumSize
	}
	for len(b)-length >= HeaderSize {
		header := b[length : length+HeaderSize]
		size := int64(le.Uint32(header[SizeAt:]))
		if size < least || size > int64(len(b)-length) || Type(header[typeAt]) == FormatDescription {
			break
		}
		last, length = length, length+int(size)
		if checksummed {
			stored := b[length-checksumSize : length]
			le.PutUint32(stored, le.Uint32(stored)^restart)
		}
	}
	if !checksummed || crc32.ChecksumIEEE(b[:length]) == 0 {
		return length, last
	}
	for length, last = 0, 0; ; {
		end := length + int(le.Uint32(b[length+SizeAt:]))
		if crc32.ChecksumIEEE(b[length:end]) != 0 {
			// The caller comes back to this event, and must find it as damaged as it was.
			stored := b[end-checksumSize : end]
			le.PutUint32(stored, le.Uint32(stored)^restart)
			return length, last
		}
		last, length = length, end
	}
}
