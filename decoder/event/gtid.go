package event

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// Origin is the part of a GTID before its number: a server's UUID and a tag, or
// in MariaDB a domain and a server id.
type Origin struct {
	// UUID holds, for MariaDB, domain(4) and server_id(4).
	UUID    [16]byte
	Tag     string
	MariaDB bool
}

// GTID is a global transaction id. Number is 0 where GTIDs are off.
type GTID struct {
	Origin
	Number uint64
}

// Append writes the GTID as its server prints it.
func (g *GTID) Append(dst []byte) []byte {
	return strconv.AppendUint(g.AppendPrefix(dst), g.Number, 10)
}

// AppendPrefix writes all of a GTID that comes before its number.
func (o *Origin) AppendPrefix(dst []byte) []byte {
	if o.MariaDB {
		dst = append(strconv.AppendUint(dst, uint64(le.Uint32(o.UUID[:])), 10), '-')
		return append(strconv.AppendUint(dst, uint64(le.Uint32(o.UUID[4:])), 10), '-')
	}
	dst = hex.AppendEncode(dst, o.UUID[:4])
	for _, part := range [...][]byte{o.UUID[4:6], o.UUID[6:8], o.UUID[8:10], o.UUID[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), part)
	}
	if o.Tag != "" {
		dst = append(append(dst, ':'), o.Tag...)
	}
	return append(dst, ':')
}

// ParseGTID reads what Append writes.
func ParseGTID(text string) (GTID, bool) {
	var g GTID
	var domain, server uint32
	if parts := strings.Split(text, ":"); len(parts) > 1 {
		uuid, _ := hex.DecodeString(strings.ReplaceAll(parts[0], "-", ""))
		copy(g.UUID[:], uuid)
		g.Tag = strings.Join(parts[1:len(parts)-1], ":")
		g.Number, _ = strconv.ParseUint(parts[len(parts)-1], 10, 64)
	} else if _, err := fmt.Sscanf(text, "%d-%d-%d", &domain, &server, &g.Number); err == nil {
		g.Origin = mariaDBOrigin(domain, server)
	}
	return g, string(g.Append(nil)) == text
}

func mariaDBOrigin(domain, server uint32) Origin {
	o := Origin{MariaDB: true}
	le.PutUint32(o.UUID[:], domain)
	le.PutUint32(o.UUID[4:], server)
	return o
}

// Start is what a GTID event says of the transaction that it opens.
type Start struct {
	GTID GTID
	// HasClock tells whether the next two are logged.
	HasClock                      bool
	LastCommitted, SequenceNumber int64
	// Commit times are Unix microseconds, and 0 where they are not logged.
	CommitTime, OriginalCommitTime int64
	// Begins: the event also stands for BEGIN, as MariaDB's can.
	Begins bool
}

// Parse reads an event of any of the four GTID types.
func (s *Start) Parse(e *Event) error {
	*s = Start{}
	switch e.Type {
	case TaggedGTID:
		return s.parseTagged(e.Body)
	case MariaDBGTID:
		// number(8) domain(4) flags(1) ...
		const standalone = 1
		if len(e.Body) < 13 {
			return malformed(e.Type)
		}
		s.GTID = GTID{mariaDBOrigin(le.Uint32(e.Body[8:]), e.ServerID), le.Uint64(e.Body)}
		s.Begins = e.Body[12]&standalone == 0
		return nil
	}
	// flags(1) uuid(16) number(8)
	// from 5.7: 2(1) last_committed(8) sequence_number(8)
	// from 8.0: commit_time(7) [original_commit_time(7), if the top bit of that is set] ...
	b := e.Body
	if len(b) < 25 {
		return malformed(e.Type)
	}
	if e.Type == MySQLGTID {
		s.GTID.UUID, s.GTID.Number = [16]byte(b[1:]), le.Uint64(b[17:])
	}
	if len(b) < 42 || b[25] != 2 {
		return nil
	}
	s.HasClock, s.LastCommitted, s.SequenceNumber = true, int64(le.Uint64(b[26:])), int64(le.Uint64(b[34:]))
	if len(b) < 49 {
		return nil
	}
	const hasOriginal = 1 << 55
	stamp := int64(le.Uint64(b[41:]) >> 8)
	s.CommitTime, s.OriginalCommitTime = stamp&^hasOriginal, stamp
	if stamp&hasOriginal != 0 {
		if len(b) < 56 {
			return malformed(e.Type)
		}
		s.OriginalCommitTime = int64(le.Uint64(b[48:]) >> 8)
	}
	return nil
}

// parseTagged reads version, size and last_required_field, then fields in rising
// order, each its number and its value. All are variable integers, even the
// UUID's bytes; signed ones keep their sign in the lowest bit.
func (s *Start) parseTagged(body []byte) error {
	f := fields{rest: body}
	for range 3 {
		f.variable()
	}
	for len(f.rest) > 0 {
		switch f.variable() {
		case 0:
			f.variable()
		case 1:
			for i := range s.GTID.UUID {
				s.GTID.UUID[i] = byte(f.variable())
			}
		case 2:
			s.GTID.Number = f.variable() >> 1
		case 3:
			s.GTID.Tag = f.tag()
		case 4:
			s.HasClock, s.LastCommitted = true, int64(f.variable()>>1)
		case 5:
			s.SequenceNumber = int64(f.variable() >> 1)
		case 6:
			s.CommitTime = int64(f.variable())
			s.OriginalCommitTime = s.CommitTime
		case 7:
			s.OriginalCommitTime = int64(f.variable())
		default:
			f.rest = nil
		}
	}
	return f.err(TaggedGTID)
}

func (f *fields) tag() string { return strings.ToValidUTF8(string(f.bytes(f.variable())), "?") }
