package event

import (
	"bytes"
	"hash/crc32"
	"io"
)

// FindTransaction looks, from any offset, for the next bytes that pass for a
// GTID event. It is a guess, since a BLOB can hold such bytes too, and it gives
// up after a few megabytes.
func FindTransaction(file io.ReaderAt, from, limit int64, format Format) (offset int64, found bool) {
	const piece, longestGTID, patience = 32 << 10, 256, 4 << 20
	types := []Type{MySQLGTID, AnonymousGTID}
	if format.MariaDB {
		types = []Type{MariaDBGTID}
	}
	buf := make([]byte, piece+longestGTID)
	for at := from; at < min(limit, from+patience); at += piece {
		// A read error is left for the reader that comes to these bytes.
		n, _ := file.ReadAt(buf[:min(int64(len(buf)), limit-at)], at)
		for _, t := range types {
			for i := 0; i+HeaderSize <= n; i++ {
				skip := bytes.IndexByte(buf[i+typeAt:n], byte(t))
				if skip < 0 {
					break
				}
				i += skip
				if isEvent(buf[i:min(n, i+longestGTID)], at+int64(i), format.Checksum) {
					return at + int64(i), true
				}
			}
		}
	}
	return 0, false
}

func isEvent(b []byte, offset int64, checksummed bool) bool {
	if len(b) < HeaderSize {
		return false
	}
	size := int64(le.Uint32(b[SizeAt:]))
	switch {
	case size < HeaderSize || size > int64(len(b)):
		return false
	case checksummed:
		return crc32.ChecksumIEEE(b[:size]) == residue
	}
	return le.Uint32(b[LogPosAt:]) == uint32(offset+size)
}
