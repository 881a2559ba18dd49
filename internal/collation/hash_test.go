package collation_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// unknownHashes matches the collations for which docs/repartition.md says that KEY is refused.
var unknownHashes = regexp.MustCompile(`^(latin2|cp1250)_czech_cs|^tis620_thai|^gb18030_.*_ci|_ja_0900_`)

// checkHash puts texts in a table that is partitioned by KEY, and compares where they went with their hashes.
func checkHash(t *testing.T, server *mysqltest.Server, c *collation.Collation, name string) {
	hash, err := c.NewHasher(server.Version == mysqltest.MariaDB)
	if refused := unknownHashes.MatchString(name); refused || err != nil {
		if refused != (err != nil) {
			t.Errorf("%s: %v", name, err)
		}
		return
	}
	const partitions = 3
	source := mysqltest.NewTextSource(rand.New(rand.NewPCG(*seed, uint64(c.ID))), c.Charset)
	var texts [][]byte
	var rows, selects []string
	for i := range *pairs {
		text, _ := c.Charset.Encode(nil, source.Similar(2)[1])
		texts, rows = append(texts, text), append(rows, fmt.Sprintf("(%d, _%s x'%x')", i, c.Charset.Name, text))
	}
	for p := range partitions {
		selects = append(selects, fmt.Sprintf("SELECT n, %[1]d FROM d.hashed PARTITION (p%[1]d)", p))
	}
	engine := map[bool]string{true: "MEMORY", false: "InnoDB"}[server.Version == mysqltest.MariaDB]
	server.Exec(t, "CREATE DATABASE IF NOT EXISTS d", "DROP TABLE IF EXISTS d.hashed",
		fmt.Sprintf("CREATE TABLE d.hashed (n INT, s VARCHAR(200) COLLATE %s) ENGINE %s PARTITION BY KEY (s) PARTITIONS %d", name, engine, partitions),
		"INSERT INTO d.hashed VALUES "+strings.Join(rows, ", "))
	for _, row := range server.Rows(t, strings.Join(selects, " UNION ALL ")) {
		n, _ := strconv.Atoi(row[0])
		if got := hash(collation.NewHash(), texts[n]).Sum() % partitions; strconv.Itoa(int(got)) != row[1] {
			t.Errorf("%s: x'%x' hashes to partition %d, and on the server to %s", name, texts[n], got, row[1])
			return
		}
	}
}
