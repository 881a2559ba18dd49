package demand_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// The logs of a test are small enough to be read whole, unless it says otherwise.
func onDemand(t *testing.T) { setNegligible(t, 0) }
func readAll(t *testing.T)  { setNegligible(t, math.MaxInt64) }

func setNegligible(t *testing.T, bytes int64) {
	usual := logfile.Negligible
	logfile.Negligible = bytes
	t.Cleanup(func() { logfile.Negligible = usual })
}

// dump writes the definitions of the database shop, with their place in the logs.
func dump(t *testing.T, server *mysqltest.Server) string {
	t.Helper()
	withPlace := "--master-data=2"
	if server.Version == mysqltest.MySQL84 {
		withPlace = "--source-data=2"
	}
	text, err := server.Client("mysqldump", "--no-data", withPlace, "--databases", "shop").Output()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "schema.sql")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// workload writes logs in which DDL, XA transactions and rotation come in a random order.
type workload struct {
	t      *testing.T
	server *mysqltest.Server
	random *rand.Rand
	serial int
	// extra are the columns that shop.orders has for now, and days its partitions.
	extra []string
	days  []int
	// prepared are the XA transactions that await their outcome.
	prepared []preparedXA
}

type preparedXA struct {
	id      string
	session *sql.DB
}

func startWorkload(t *testing.T, version mysqltest.Version, seed uint64) *workload {
	var options []string
	if version != mysqltest.MariaDB {
		options = []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}
	}
	w := &workload{t: t, server: mysqltest.Start(t, version, options...), random: rand.New(rand.NewPCG(seed, 0)), days: []int{1, 2, 3}}
	w.server.Exec(t, "CREATE DATABASE shop", "USE shop",
		`CREATE TABLE orders (id INT, day INT, state ENUM('new', 'paid'), price FLOAT(7,2), PRIMARY KEY (id, day)) PARTITION BY RANGE (day)
			(PARTITION d1 VALUES LESS THAN (2), PARTITION d2 VALUES LESS THAN (3), PARTITION d3 VALUES LESS THAN (4))`,
		"CREATE TABLE ledger (id INT UNSIGNED PRIMARY KEY, note VARCHAR(20))",
		"CREATE TABLE owners (id INT PRIMARY KEY)",
		"CREATE TABLE pets (id INT PRIMARY KEY, owner INT, FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE CASCADE)")
	return w
}

// fill writes so many logs.
func (w *workload) fill(logs int) {
	for range logs {
		for range w.random.IntN(9) {
			w.step()
		}
		w.server.Exec(w.t, "FLUSH BINARY LOGS")
	}
}

func (w *workload) exec(format string, args ...any) { w.server.Exec(w.t, fmt.Sprintf(format, args...)) }

func (w *workload) step() {
	w.serial++
	n, day := w.serial, w.days[w.random.IntN(len(w.days))]
	switch choice := w.random.IntN(24); {
	case choice < 6:
		w.exec("INSERT INTO orders (id, day, state, price) VALUES (%d, %d, 'new', 1.5), (-%[1]d, %d, 'paid', 12345.67)", n, day, w.days[0])
	case choice < 9:
		w.exec("UPDATE orders SET day = %d, state = 'paid' ORDER BY ABS(id) DESC LIMIT 2", day)
	case choice < 10:
		w.exec("DELETE FROM orders ORDER BY id LIMIT 1")
	case choice < 11:
		w.extra = append(w.extra, fmt.Sprint("extra", n))
		w.exec("ALTER TABLE orders ADD extra%d INT UNSIGNED DEFAULT 4000000000", n)
	case choice < 12 && len(w.extra) > 0:
		w.exec("ALTER TABLE orders DROP %s", w.extra[0])
		w.extra = w.extra[1:]
	case choice < 13:
		last := w.days[len(w.days)-1] + 1
		w.exec("ALTER TABLE orders ADD PARTITION (PARTITION d%d VALUES LESS THAN (%d))", last, last+1)
		w.exec("ALTER TABLE orders DROP PARTITION d%d", w.days[0])
		w.days = append(w.days[1:], last)
	case choice < 14:
		w.exec("CREATE TABLE scratch%d (id INT PRIMARY KEY, v%[1]d INT)", n)
		w.exec("INSERT INTO scratch%d VALUES (1, %[1]d)", n)
		w.exec("RENAME TABLE scratch%d TO kept%[1]d", n)
	case choice < 15:
		w.exec("INSERT INTO owners VALUES (%d)", n)
		w.exec("INSERT INTO pets VALUES (%d, %[1]d)", n)
		w.exec("DELETE FROM owners WHERE id = %d", n)
	case choice < 16:
		w.exec("ALTER TABLE orders MODIFY state ENUM('new', 'paid', 'state%d')", n)
	case choice < 17:
		w.server.Exec(w.t, "SET binlog_format = STATEMENT", fmt.Sprintf("INSERT INTO owners VALUES (%d)", n), "SET binlog_format = ROW")
	case choice < 18 && w.server.Version != mysqltest.MySQL57:
		w.exec("SET GLOBAL binlog_row_metadata = %s", []string{"MINIMAL", "FULL"}[n%2])
	case choice < 21 || len(w.prepared) == 0:
		w.prepare(n)
	default:
		w.finish(w.random.IntN(len(w.prepared)))
	}
}

func (w *workload) prepare(n int) {
	session, err := sql.Open("mysql", w.server.DSN("shop"))
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = session.Close() })
	session.SetMaxOpenConns(1)
	xa := preparedXA{fmt.Sprintf("'x%d'", n), session}
	w.execIn(session, "XA START "+xa.id, fmt.Sprintf("INSERT INTO ledger VALUES (4000000000 + %d, 'note')", n), "XA END "+xa.id, "XA PREPARE "+xa.id)
	w.prepared = append(w.prepared, xa)
}

func (w *workload) finish(i int) {
	xa, ending := w.prepared[i], "XA COMMIT "
	if w.random.IntN(4) == 0 {
		ending = "XA ROLLBACK "
	}
	w.execIn(xa.session, ending+xa.id)
	w.prepared = append(w.prepared[:i], w.prepared[i+1:]...)
}

func (w *workload) execIn(session *sql.DB, statements ...string) {
	for _, statement := range statements {
		if _, err := session.Exec(statement); err != nil {
			w.t.Fatalf("%s: %v", statement, err)
		}
	}
}
