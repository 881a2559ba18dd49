package event

import "fmt"

// Info is the Info column of SHOW BINLOG EVENTS, for events that need no more
// than their own body to tell it. It is empty for others, and may not be UTF-8.
func Info(e *Event, format *Format) string {
	f := fields{rest: e.Body}
	switch e.Type {
	case FormatDescription:
		return fmt.Sprintf("Server ver: %s, Binlog ver: 4", format.ServerVersion)
	case Rotate:
		position := f.uint(8)
		return fmt.Sprintf("%s;pos=%d", f.rest, position)
	case XID:
		return fmt.Sprintf("COMMIT /* xid=%d */", f.uint(8))
	case Intvar:
		name := "INSERT_ID"
		if f.uint(1) == 1 {
			name = "LAST_INSERT_ID"
		}
		return fmt.Sprintf("%s=%d", name, f.uint(8))
	case Rand:
		return fmt.Sprintf("rand_seed1=%d,rand_seed2=%d", f.uint(8), f.uint(8))
	case UserVar:
		// The value stays out: it could be a password.
		return fmt.Sprintf("@`%s`", f.bytes(f.uint(4)))
	case BeginLoadQuery, AppendBlock:
		id := f.uint(4)
		return fmt.Sprintf(";file_id=%d;block_len=%d", id, len(f.rest))
	case Incident:
		return fmt.Sprintf("#%d (LOST_EVENTS): %s", f.uint(2), f.bytes(f.uint(1)))
	case BinlogCheckpoint:
		return string(f.bytes(f.uint(4)))
	case MySQLGTID, AnonymousGTID, TaggedGTID, MariaDBGTID:
		return startInfo(e)
	case PreviousGTIDs:
		set, _ := ParseGTIDSet(e)
		return set.String()
	case GTIDList:
		set, _ := ParseGTIDSet(e)
		return "[" + set.String() + "]"
	case XAPrepare:
		id, onePhase, _ := ParseXAPrepare(e)
		if onePhase {
			return "XA COMMIT " + id + " ONE PHASE"
		}
		return "XA PREPARE " + id
	case TransactionPayload:
		algorithm := "NONE"
		_, compressed, size, _ := payloadHeader(e)
		if compressed {
			algorithm = "ZSTD"
		}
		return fmt.Sprintf("compression='%s', decompressed_size=%d bytes", algorithm, size)
	}
	return ""
}

func startInfo(e *Event) string {
	var s Start
	switch err := s.Parse(e); {
	case err != nil:
		return ""
	case s.Begins:
		return "BEGIN GTID " + string(s.GTID.Append(nil))
	case s.GTID.MariaDB:
		return "GTID " + string(s.GTID.Append(nil))
	case s.GTID.Number == 0:
		return "SET @@SESSION.GTID_NEXT= 'ANONYMOUS'"
	}
	return "SET @@SESSION.GTID_NEXT= '" + string(s.GTID.Append(nil)) + "'"
}
