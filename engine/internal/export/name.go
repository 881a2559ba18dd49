package export

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	// noPartition is how Hive, Spark and DuckDB spell NULL in a path.
	noPartition = "__HIVE_DEFAULT_PARTITION__"
	// longestName keeps a folder's name, which can hold two, within 255 bytes.
	longestName = 100
)

// folder is where the partition's files lie, with forward slashes.
func (p Partition) folder() string {
	// MySQL's partition names ignore case.
	partition := escape(strings.ToLower(p.Name))
	switch {
	case p.Subpartition != "":
		partition += "." + escape(strings.ToLower(p.Subpartition))
	case p.ID >= 0:
		partition = fmt.Sprintf("@%d-%d", p.Epoch, p.ID)
	case p.Name == "":
		partition = noPartition
	}
	return "schema=" + escape(p.Schema) + "/table=" + escape(p.Table) + "/partition=" + partition
}

// escape writes as %XX each byte but a-z, 0-9 and an underscore that is not the first.
// Then no file system that folds case or normalises Unicode takes two names for one.
func escape(name string) string {
	var escaped []byte
	for i, b := range []byte(name) {
		if len(escaped) >= longestName-20 {
			sum := sha256.Sum256([]byte(name))
			return fmt.Sprintf("%s~%x", escaped, sum[:8])
		}
		if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '_' && i > 0 {
			escaped = append(escaped, b)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		}
	}
	return string(escaped)
}
