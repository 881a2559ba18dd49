package row

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Mask is what stands for a credential.
const Mask = "<secret>"

// accountTable is a table of the database mysql that holds credentials.
type accountTable struct {
	name string
	// column is one that IsSecret's general rule does not find.
	column string
	// Where columns have no names, the secret ones are the string at position, counted
	// from 1, and with blobs every TEXT, BLOB and JSON.
	position int
	blobs    bool
}

var accountTables = [...]accountTable{
	// The third column is Password up to MySQL 5.6 and MariaDB 10.3. The others have moved from version to version.
	{name: "user", column: "user_attributes", position: 3, blobs: true},
	{name: "global_priv", column: "priv", position: 3},
	{name: "password_history", position: 4},
	{name: "password_reuse_check_history", column: "hash", position: 1},
	{name: "servers", column: "options", position: 5, blobs: true},
	{name: "slave_master_info", position: 6},
	{name: "ndb_sql_metadata", column: "sql_ddl_text", position: 5},
	{name: "ndb_schema", column: "query", position: 4},
	{name: "spider_tables", position: everyString},
	{name: "spider_xa_member", position: everyString},
	{name: "spider_xa_failed_log", position: everyString},
	{name: "spider_link_mon_servers", position: everyString},
}

const everyString = -1

// IsAccountTable tells whether the database mysql keeps credentials in a table of this name.
func IsAccountTable(name string) bool {
	return slices.ContainsFunc(accountTables[:], func(t accountTable) bool { return strings.EqualFold(t.name, name) })
}

// IsSecret tells whether column i of a table holds a server's credentials. A copy beside an
// account table, such as mysql.user_backup, counts as that table.
func IsSecret(schema, table string, i int, c *value.Column) bool {
	if !strings.EqualFold(schema, "mysql") || !c.Type.IsString() && c.Type != value.JSON {
		return false
	}
	name := strings.ToLower(c.Name)
	if name == "authentication_string" || strings.HasSuffix(name, "password") {
		return true
	}
	return slices.ContainsFunc(accountTables[:], func(t accountTable) bool {
		switch {
		case !strings.Contains(strings.ToLower(table), t.name):
			return false
		case name != placeholderName(i):
			return name == t.column
		}
		return t.position == i+1 || t.position == everyString || t.blobs && (c.Type == value.Blob || c.Type == value.JSON)
	})
}

// HoldsSecrets tells whether some of the table's cells read as Mask, so that its rows cannot be written back.
func (t *Table) HoldsSecrets() bool { return len(t.secrets) > 0 }

// secretSeed keeps a hash of a credential meaningless outside this process.
var secretSeed = maphash.MakeSeed()

// mask puts Mask in place of the credentials. NULL and an empty one stay, since they tell that there is none.
func (m *Image) mask() {
	m.hidden = m.hidden[:0]
	for _, i := range m.table.secrets {
		cell, _ := m.Cell(i)
		m.hidden = append(m.hidden, maphash.Bytes(secretSeed, cell))
		if len(cell) == 0 {
			continue
		}
		start := len(m.patched)
		switch c := &m.table.Columns[i]; {
		case c.Type == value.JSON:
			const jsonString = 0x0c
			m.patched = append(m.patched, jsonString, byte(len(Mask)))
		case c.Compressed:
			m.patched = append(m.patched, 0) // Stored as it is.
		}
		m.patched = append(m.patched, Mask...)
		m.spans[i] = span{uint32(start), uint32(len(m.patched)), patched}
	}
}

// SecretsHash differs between two images of one table whose masked cells differ.
func (m *Image) SecretsHash() (sum uint64) {
	for _, hash := range m.hidden {
		sum = 31*sum + hash
	}
	return sum
}

// secretChanged tells whether column i is masked, and differs under the mask.
func (c *Change) secretChanged(i int) bool {
	n := slices.Index(c.rows.table.secrets, i)
	return n >= 0 && c.Before.hidden[n] != c.After.hidden[n]
}
