package event

import "strconv"

// Type is an event's type code.
type Type byte

// The types that need handling by name. 159 is Percona Server's, and those from 160 are MariaDB's.
const (
	startV3            Type = 1
	Query              Type = 2
	Stop               Type = 3
	Rotate             Type = 4
	Intvar             Type = 5
	AppendBlock        Type = 9
	DeleteFile         Type = 11
	Rand               Type = 13
	UserVar            Type = 14
	FormatDescription  Type = 15
	XID                Type = 16
	BeginLoadQuery     Type = 17
	ExecuteLoadQuery   Type = 18
	TableMap           Type = 19
	Incident           Type = 26
	Heartbeat          Type = 27
	RowsQuery          Type = 29
	MySQLGTID          Type = 33
	AnonymousGTID      Type = 34
	PreviousGTIDs      Type = 35
	TransactionContext Type = 36
	ViewChange         Type = 37
	XAPrepare          Type = 38
	TransactionPayload Type = 40
	HeartbeatV2        Type = 41
	TaggedGTID         Type = 42
	perconaEncryption  Type = 159
	AnnotateRows       Type = 160
	BinlogCheckpoint   Type = 161
	MariaDBGTID        Type = 162
	GTIDList           Type = 163
	StartEncryption    Type = 164
	CompressedQuery    Type = 165
	partialRows        Type = 172
)

// The names of SHOW BINLOG EVENTS.
var typeNames = [256]string{
	Query: "Query", Stop: "Stop", Rotate: "Rotate", Intvar: "Intvar", AppendBlock: "Append_block",
	DeleteFile: "Delete_file", Rand: "RAND", UserVar: "User var", FormatDescription: "Format_desc", XID: "Xid",
	BeginLoadQuery: "Begin_load_query", ExecuteLoadQuery: "Execute_load_query", TableMap: "Table_map",
	23: "Write_rows_v1", 24: "Update_rows_v1", 25: "Delete_rows_v1",
	Incident: "Incident", Heartbeat: "Heartbeat", 28: "Ignorable", RowsQuery: "Rows_query",
	30: "Write_rows", 31: "Update_rows", 32: "Delete_rows",
	MySQLGTID: "Gtid", AnonymousGTID: "Anonymous_Gtid", PreviousGTIDs: "Previous_gtids",
	TransactionContext: "Transaction_context", ViewChange: "View_change", XAPrepare: "XA_prepare",
	39: "Update_rows_partial", TransactionPayload: "Transaction_payload", HeartbeatV2: "Heartbeat", TaggedGTID: "Gtid_tagged_log_event",
	AnnotateRows: "Annotate_rows", BinlogCheckpoint: "Binlog_checkpoint", MariaDBGTID: "Gtid", GTIDList: "Gtid_list",
	StartEncryption: "Start_encryption", CompressedQuery: "Query_compressed",
	166: "Write_rows_compressed_v1", 167: "Update_rows_compressed_v1", 168: "Delete_rows_compressed_v1",
	169: "Write_rows_compressed", 170: "Update_rows_compressed", 171: "Delete_rows_compressed",
}

// String is the type's name in SHOW BINLOG EVENTS.
func (t Type) String() string {
	if name := typeNames[t]; name != "" {
		return name
	}
	return "Unknown_" + strconv.Itoa(int(t))
}

// IsQuery tells whether ParseQuery reads events of this type.
func (t Type) IsQuery() bool { return t == Query || t == ExecuteLoadQuery || t == CompressedQuery }
