package export

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// The three levels of folders.
const (
	schemaKey    = "schema="
	tableKey     = "table="
	partitionKey = "partition="
)

const (
	// noPartition is not Hive's spelling of NULL, since pyarrow refuses a folder in which that is the only value.
	noPartition = "@none"
	// longestName keeps a folder's name, which can hold two and their hashes, within 255 bytes.
	longestName = 100
)

// folder is the name of the partition's folder within that of its table.
func (p Partition) folder() string {
	switch {
	case p.Subpartition != "":
		return partitionKey + partitionName(p.Name) + "." + partitionName(p.Subpartition)
	case p.ID >= 0:
		return fmt.Sprintf("%s@%d-%d", partitionKey, p.Epoch, p.ID)
	case p.Name == "":
		return partitionKey + noPartition
	}
	return partitionKey + partitionName(p.Name)
}

func (p Partition) table() schema.Name { return schema.Name{Schema: p.Schema, Table: p.Table} }

// partitionName is in lower case, since MySQL's partition names ignore case. The few names that a file
// system could still take for another, such as one with ß, get a hash.
func partitionName(name string) string {
	if name = strings.ToLower(name); fold(name) != name {
		return hashed(name)
	}
	return plain(name)
}

// plain is a name as a path can hold it. No two names give the same.
func plain(name string) string {
	// Readers would take the second for NULL.
	if escaped, whole := escape(name); whole && name != "__HIVE_DEFAULT_PARTITION__" {
		return escaped
	}
	return hashed(name)
}

// hashed differs from the spelling of any other name by more than case.
func hashed(name string) string {
	escaped, _ := escape(name)
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s~%x", escaped, sum[:8])
}

// escape writes as %XX the bytes of each character that is not safe. It stops short of longestName.
func escape(name string) (escaped string, whole bool) {
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		spelled := name[:size]
		if !isSafe(r) {
			spelled = "%" + strings.ReplaceAll(fmt.Sprintf("% X", spelled), " ", "%")
		}
		if len(escaped)+len(spelled) > longestName {
			return escaped, false
		}
		escaped, name = escaped+spelled, name[size:]
	}
	return escaped, true
}

// isSafe is false for a character that means something in a path or a glob, or that cannot be seen.
func isSafe(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-'
	}
	return unicode.IsPrint(r) && r != utf8.RuneError && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// fold is the same for any two names that a file system may take for one: Windows compares
// them in upper case, and macOS after case folding and Unicode normalisation.
func fold(name string) string {
	return norm.NFC.String(strings.ToLower(cases.Fold().String(strings.ToUpper(norm.NFD.String(name)))))
}

// names gives schemas and tables their folders. Of those whose names fold alike, the first to be exported has its
// plain name, and the others a hash as well. It is safe for concurrent use.
type names struct {
	mu sync.Mutex
	// taken has the paths of the folders with plain names, by their folded form.
	taken map[string]string
}

func newNames(taken []string) *names {
	n := &names{taken: map[string]string{}}
	for _, path := range taken {
		n.taken[fold(path)] = path
	}
	return n
}

// list is never nil.
func (n *names) list() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return append([]string{}, slices.Sorted(maps.Values(n.taken))...)
}

// find returns the path of the table's folder. isNew tells that the export cannot have files there.
func (n *names) find(table schema.Name) (path string, isNew bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	parent, _ := n.choose(schemaKey, table.Schema)
	return n.choose(parent+"/"+tableKey, table.Table)
}

// claim returns the path of the table's folder, and keeps it for that table.
func (n *names) claim(table schema.Name) string {
	return n.claimOne(n.claimOne(schemaKey, table.Schema)+"/"+tableKey, table.Table)
}

func (n *names) claimOne(prefix, name string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	path, isNew := n.choose(prefix, name)
	if isNew {
		n.taken[fold(path)] = path
	}
	return path
}

func (n *names) choose(prefix, name string) (path string, isNew bool) {
	path = prefix + plain(name)
	switch n.taken[fold(path)] {
	case "":
		return path, true
	case path:
		return path, false
	}
	return prefix + hashed(name), false
}
