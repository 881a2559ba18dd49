package shell

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/script"
	"github.com/binlogsql/binlogsql/internal/digits"
)

const (
	tablesNamed = 4
	// greetingTime keeps a month of logs from being read before the first question.
	greetingTime = 3 * time.Second
)

const tooLongToSumUp = `An overview would take long. A query reads only the logs that it needs.

Try:
  SELECT file, previous_gtids FROM files;
  SELECT table_name, type, COUNT(*) FROM changes WHERE commit_time > NOW() - INTERVAL 20 MINUTE GROUP BY 1, 2;

Type help for help. Ctrl-D leaves.
`

// greet says what was loaded, and suggests queries that suit it.
func (s *shell) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	defer s.runner.Console.Unasked()()
	defer s.runner.Console.Working()()
	files, warnings, err := script.LookUp(ctx, s.runner.Session,
		"SELECT COUNT(*), SUM(size), MIN(first_time), MAX(last_time) FROM files")
	if err != nil {
		return err
	}
	s.say(describeFiles(files[0]))
	s.runner.Warn(warnings)

	defer s.runner.Console.Working()()
	tables, _, err := script.LookUp(ctx, s.runner.Session,
		"SELECT schema_name, table_name, names_from FROM table_stats ORDER BY inserts + updates + deletes DESC, 1, 2")
	if err != nil {
		return err
	}
	if len(tables) == 0 {
		s.say("No row changes.\n\nTry:\n  SELECT timestamp, type, query FROM statements LIMIT 10;\n  SELECT * FROM files\\G")
	} else {
		s.say(describeTables(tables))
		s.say("\nTry:\n  SELECT * FROM table_stats;" +
			"\n  SELECT table_name, partition_name, inserts, updates, deletes FROM partition_stats;" +
			"\n  SELECT timestamp, type, table_name, row_before, row_after FROM changes LIMIT 5\\G")
	}
	s.say("\nType help for help. Tab completes names; Ctrl-D leaves.\n")
	return nil
}

func describeFiles(totals []string) string {
	count, _ := strconv.ParseInt(totals[0], 10, 64)
	size, _ := strconv.ParseFloat(totals[1], 64)
	text := counted(count, "file") + ", " + digits.Size(int64(size))
	if totals[2] != "" {
		first, _, _ := strings.Cut(totals[2], ".")
		last, _, _ := strings.Cut(totals[3], ".")
		text += ", from " + first + " to " + last
	}
	return text
}

// describeTables takes rows of schema, table and where its names come from.
func describeTables(tables [][]string) string {
	var names []string
	unnamed := 0
	for _, table := range tables {
		if len(names) < tablesNamed {
			names = append(names, table[0]+"."+table[1])
		}
		if table[2] == "" {
			unnamed++
		}
	}
	text := counted(int64(len(tables)), "table") + " changed: " + strings.Join(names, ", ")
	if len(tables) > len(names) {
		text += fmt.Sprintf(" and %d more", len(tables)-len(names))
	}
	if unnamed == 0 {
		return text + "\nColumn names are known."
	}
	return text + "\nColumn names are unknown for " + counted(int64(unnamed), "table") +
		": pass --schema with the output of mysqldump --no-data."
}
