package source

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// tree is files by their paths.
type tree map[string][]byte

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func realLog(t testing.TB) []byte { return readFile(t, "../../examples/employees/binlog.000001") }

func asRelay(log []byte) []byte {
	log = bytes.Clone(log)
	log[flagsOffset] |= event.FlagRelay
	return log
}

// withServerID changes only the first event.
func withServerID(log []byte, id byte) []byte {
	const idAt = 5
	log = bytes.Clone(log)
	event.ClearInUse(log, 0)
	first := log[event.FirstOffset:]
	body := first[:binary.LittleEndian.Uint32(first[event.SizeAt:])-crc32.Size]
	body[idAt] = id
	binary.LittleEndian.PutUint32(first[len(body):], crc32.ChecksumIEEE(body))
	return log
}

func (files tree) write(t testing.TB) {
	t.Helper()
	for path, data := range files {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, data, 0o600))
	}
}

// enter makes a new working directory that holds the files.
func (files tree) enter(t testing.TB) {
	t.Helper()
	t.Chdir(t.TempDir())
	files.write(t)
}

func openSet(t testing.TB, options Options, specs ...string) *Set {
	t.Helper()
	if options.CacheDir == "" {
		options.CacheDir = t.TempDir()
	}
	s, err := Open(t.Context(), specs, options)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func list(t testing.TB, s *Set) []Series {
	t.Helper()
	all, err := s.List(t.Context())
	must(t, err)
	return all
}

// outline shows names, with | between series, and apart from them the warnings.
func outline(all []Series) (names, warnings string) {
	var series []string
	for _, s := range all {
		var files []string
		for _, file := range s.Files {
			files = append(files, file.Name)
		}
		series = append(series, strings.Join(files, " "))
		warnings += strings.Join(s.Warnings, "\n")
	}
	return strings.Join(series, " | "), warnings
}

// failure is the error of opening and listing.
func failure(t *testing.T, options Options, specs ...string) string {
	t.Helper()
	options.CacheDir = t.TempDir()
	s, err := Open(t.Context(), specs, options)
	if err == nil {
		defer s.Close()
		var all []Series
		all, err = s.List(t.Context())
		for _, series := range all {
			for _, file := range series.Files {
				_, fileErr := file.Bytes.Size(t.Context())
				err = errors.Join(err, fileErr)
			}
		}
	}
	if err == nil {
		t.Fatalf("%q gave no error", specs)
	}
	return err.Error()
}

func TestSourcesListTheirLogs(t *testing.T) {
	log, text := realLog(t), []byte("some text that is long enough to be a head\n")
	relay, sealed := asRelay(log), append([]byte("\xfdbin"), text...)
	other := bytes.Clone(log)
	other[event.FirstOffset]++
	hash := strings.Repeat("5e", 16)
	innoDB := append([]byte(event.InnoDBMagic), text...)
	datadir := tree{
		"d/binlog.000001": log, "d/binlog.000002": log, "d/binlog.index": []byte("./binlog.000001\n./binlog.000002\n"),
		"d/from-a.000007": relay, "d/from-a.index": []byte("./from-a.000007\n"), "d/ibdata1": text, "d/error.log.20240101": text,
		"d/binlog.000002.bak": log, "d/shop.000001/t.ibd": text, "d/binlog.000002.idx": text, "d/binlog.000000.sql": text, "d/from-a.000006.old": relay,
		"d/aria_log.00000001": text, "d/shop/binlog.000009": log, "d/slow.log.1.gz": text, "d/binlog.state": nil, "d/notes.index": text,
	}
	for name, c := range map[string]struct {
		files         tree
		specs         string
		want, warning string
	}{
		"by number":            {files: tree{"d/b.1000000": log, "d/b.999999": log, "d/b.000002": log}, specs: "d", want: "b.000002 b.999999 b.1000000"},
		"files in any order":   {files: tree{"b.1000000": log, "b.999999": log}, specs: "b.1000000 b.999999", want: "b.999999 b.1000000"},
		"a datadir":            {files: datadir, specs: "d", want: "binlog.000001 binlog.000002"},
		"and its relay logs":   {files: datadir, specs: "d d/from-a.index", want: "binlog.000001 binlog.000002 | from-a.000007"},
		"named more than once": {files: datadir, specs: "d/binlog.000002 d ./d/../d/binlog.index d/binlog.000002", want: "binlog.000001 binlog.000002"},
		"relay logs alone":     {files: tree{"r.000001": relay, "r-two.000001": relay}, specs: ".", want: "r.000001 | r-two.000001"},
		"any name":             {files: tree{"x.bin": log, "y": text}, specs: "y x.bin", want: "y | x.bin"},
		"faulty members":       {files: tree{"b.000001": nil, "b.000002": text, "b.000003": sealed, "b.000004": log}, specs: ".", want: "b.000001 b.000002 b.000003 b.000004"},
		"a faulty series": {
			files: tree{"a.000001": log, "b.000001": text, "b.index": nil, "c.000001": sealed, "mysql-bin.000001": nil, "h-relay-bin.000001": sealed},
			specs: ".", want: "a.000001 | b.000001 | c.000001 | mysql-bin.000001",
		},
		"a member in another format":       {files: tree{"b.000001": log, "b.000002.7z": text}, specs: ".", want: "b.000001", warning: "b.000002.7z is left out"},
		"a rotated archive":                {files: tree{"b.000001": log, "b.000002-20270101.gz": gz(log)}, specs: ".", want: "b.000001", warning: "rename it to b.000002.gz"},
		"and named as a source":            {files: tree{"b.000001": log, "b.000002-1": log}, specs: ". b.000002-1", want: "b.000001 | b.000002-1"},
		"two suffixes":                     {files: tree{"b.000001": log, "b.000002.tar.bz2": text}, specs: ".", want: "b.000001", warning: "b.000002.tar.bz2 is left out"},
		"another series in another format": {files: tree{"b.000001": log, "db-bin.000001.7z": text}, specs: ".", want: "b.000001", warning: "db-bin.000001.7z is left out"},
		"a log under any name":             {files: tree{"b.000001": log, "saved": log}, specs: ".", want: "b.000001", warning: "saved is left out: it is a log"},
		"an encrypted one":                 {files: tree{"b.000001": log, "b.2": sealed}, specs: ".", want: "b.000001", warning: "b.2 is left out: it is a log"},
		"a compressed copy":                {files: tree{"b.000001": log, "b.000001-1.gz": gz(log)}, specs: ".", want: "b.000001"},
		"a longer copy":                    {files: tree{"b.000001": log[:300], "b.000001~": log}, specs: ".", want: "b.000001", warning: "differs from b.000001"},
		"a namesake from before a reset":   {files: tree{"b.000001": log, "b.000001.old": other}, specs: ".", want: "b.000001", warning: "differs from b.000001"},
		"a series that cannot be unpacked": {files: tree{"b.000001": log, "c.000001.gz": gz(log)[:12]}, specs: ".", want: "b.000001", warning: "c.000001.gz is left out"},
		"made-up InnoDB-based logs":        {files: tree{"b.000001": log, "binlog-000000.ibb": innoDB}, specs: ".", want: "b.000001", warning: "InnoDB-based"},
		"an index that goes on elsewhere": {
			files: tree{"d/b.000001": log, "e/b.000002": log, "d/b.index": []byte("./b.000001\n../e/b.000002\n")},
			specs: "d", want: "b.000001", warning: "lists b.000002, which its directory lacks",
		},
		"and the rest of its logs": {
			files: tree{"d/b.000001": log, "e/b.000002": log, "d/b.index": []byte("./b.000001\n../e/b.000002\n")},
			specs: "d e", want: "b.000001 | b.000002",
		},
		"an index whose first logs were removed": {files: tree{"b.000002": log, "b.index": []byte("./b.000001\n./b.000002\n")}, specs: ".", want: "b.000002"},
		"dated folders":                          {files: tree{"a/01/b.000001": log, "a/02/b.000002.gz": gz(log), "a/.old/b.000007": log}, specs: "a", want: "b.000001 b.000002"},
		"a missing day":                          {files: tree{"01/b.000001": log, "03/b.000003": log}, specs: ".", want: "b.000001 b.000003"},
		"another server's id":                    {files: tree{"x/b.000001": log, "y/b.000002": withServerID(log, 2)}, specs: ".", want: "b.000001 | b.000002"},
		"the open log, archived on two days":     {files: tree{"01/b.000001": log, "01/b.000002": log[:300], "02/b.000002": log, "02/b.000003": log}, specs: ".", want: "b.000001 b.000002 b.000003"},
		"a folder for each server":               {files: tree{"server-0/b.000001": log, "server-1/b.000001": other}, specs: ".", want: "server-0/b.000001 | server-1/b.000001"},
		"relay logs in a folder of their own":    {files: tree{"bin/b.000001": log, "relay/r.000001": relay}, specs: ".", want: "b.000001"},
		"a backup beside the logs":               {files: tree{"binlog_005/b.000001.gz": gz(log), "base/stream.gz": gz(text), "base/part.000001": text}, specs: ".", want: "b.000001"},
		"a misnamed log in a folder":             {files: tree{"b.000001": log, "old/b.000000-saved": log}, specs: ".", want: "b.000001", warning: "b.000000-saved is left out"},
		"Percona's operator": {
			files: tree{"binlog_1700000009_000003_" + hash: log, "binlog_1700000001_000007_" + hash: log, "binlog_1700000001_000007_" + hash + "-gtid-set": text},
			specs: ".", want: "binlog_1700000001_000007_" + hash + " binlog_1700000009_000003_" + hash,
		},
		"servers that share names": {
			files: tree{"x/a/log/b.000001": log, "x/a/log/b.000002": log, "x/b/log/b.000002": log, "x/c/other.000001": log},
			specs: "x/b/log x/a/log x/c", want: "b/log/b.000002 | a/log/b.000001 a/log/b.000002 | other.000001",
		},
		"a copied index": {
			files: tree{"b.000001": log, "b.000002": log, "b.000003": log, "b.index": []byte("/var/lib/mysql/b.000001\n/var/lib/mysql/b.000002\n")},
			specs: "b.index", want: "b.000001 b.000002",
		},
		"an index from Windows, renamed": {
			files: tree{"b.000001": log, "b.000002": log, "list": []byte("\ufeffC:\\Program Data\\b.000001\r\n.\\b.000002\r\n\r\n")},
			specs: "list", want: "b.000001 b.000002",
		},
		"an index across directories and names": {
			files: tree{"old/a.000001": log, "d/b.000002": log, "d/b.index": []byte("../old/a.000001\n./b.000002")},
			specs: "d/b.index", want: "a.000001 b.000002",
		},
		"a copied index whose paths hold other logs here": {
			files: tree{"live/b.000001": log, "live/b.000002": log, "copy/b.000001": log, "copy/b.index": []byte("../live/b.000001\n../live/b.000002\n")},
			specs: "copy/b.index", want: "b.000001", warning: "b.000002, which cannot be found",
		},
		"a datadir whose logs lie elsewhere": {
			files: tree{"logs/b.000001": log, "d/b.index": []byte("../logs/b.000001\n"), "d/r.000001": relay, "d/r.index": []byte("./r.000001\n")},
			specs: "d", want: "b.000001",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.files.enter(t)
			// Plain files need no cache.
			unusable := filepath.Join(os.DevNull, "cache")
			got, warnings := outline(list(t, openSet(t, Options{CacheDir: unusable}, strings.Fields(c.specs)...)))
			if got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("got %q with warnings %q, want %q with %q", got, warnings, c.want, c.warning)
			}
		})
	}
}

func TestADirectoryWithOnlyStraysNamesOne(t *testing.T) {
	for name, want := range map[string]string{"binlog-000001.ibb": "InnoDB-based", "binlog.000002.7z": "unpack or rename it to binlog.000002"} {
		tree{name: make([]byte, 100)}.enter(t)
		if got := failure(t, Options{}, "."); !strings.Contains(got, name) || !strings.Contains(got, want) {
			t.Error(got)
		}
	}
}

func TestLinkedLogIsReadOnce(t *testing.T) {
	tree{"d/b.000001": realLog(t)}.enter(t)
	if os.Symlink("d", "dir") != nil || os.Symlink("d/b.000001", "file") != nil || os.Symlink("nowhere", "d/b.000002") != nil || os.Link("d/b.000001", "hard") != nil {
		t.Skip("no links here")
	}
	if got, warnings := outline(list(t, openSet(t, Options{}, "d", "dir", "file", "hard"))); got != "b.000001" || !strings.Contains(warnings, "link to a missing file") {
		t.Errorf("got %q with warnings %q", got, warnings)
	}
}

func TestEachListSeesGrowthRotationAndPurges(t *testing.T) {
	log := realLog(t)
	for _, spec := range []string{".", "b.index"} {
		t.Run(spec, func(t *testing.T) {
			tree{"b.000001": log, "b.000002": log[:200], "b.index": []byte("./b.000001\n./b.000002\n")}.enter(t)
			s := openSet(t, Options{}, spec)
			before := list(t, s)
			tree{"b.000002": log, "b.000003": log, "b.index": []byte("./b.000002\n./b.000003\n")}.write(t)
			must(t, os.Remove("b.000001"))
			after := list(t, s)
			if got, warnings := outline(after); got != "b.000002 b.000003" || warnings != "" || after[0].Name != before[0].Name {
				t.Errorf("got %q with warnings %q", got, warnings)
			}
			if was, is := before[0].Files[1], after[0].Files[0]; was.Bytes.Info().StoredSize != 200 || is.Bytes.Info().StoredSize != int64(len(log)) || is.Number != 2 {
				t.Errorf("got %+v, then %+v", was, is)
			}
		})
	}
}

func TestNamedFileThatIsPurgedIsReported(t *testing.T) {
	log := realLog(t)
	tree{"b.000001": log, "b.000002": log}.enter(t)
	s := openSet(t, Options{}, "b.000001", "b.000002")
	must(t, os.Remove("b.000001"))
	if got, warnings := outline(list(t, s)); got != "b.000002" || !strings.Contains(warnings, "b.000001 is gone") {
		t.Errorf("got %q with warnings %q", got, warnings)
	}
	must(t, os.Remove("b.000002"))
	if _, err := s.List(t.Context()); err == nil {
		t.Error("no logs gave no error")
	}
}

func TestBadSourcesSayWhatIsWrong(t *testing.T) {
	tree{"d/notes.txt": nil, "lost.index": []byte("./b.000001\n"), "empty.index": nil, "bad.index": []byte("./b.000001\nwords\n")}.enter(t)
	for spec, want := range map[string]string{
		"absent":                    "absent: ",
		"d":                         "d holds no binary logs",
		"lost.index":                "lost.index lists ./b.000001, found neither",
		"empty.index":               "lists no logs",
		"bad.index":                 "bad.index: line 2",
		"mysql://ann:hunter2@db":    "must not hold a password",
		"mariadb://ann:hunter2@db":  "mysql://user@host:port",
		"ann:hunter2@tcp(db:3306)/": "mysql://user@host:port",
	} {
		if got := failure(t, Options{}, spec); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func BenchmarkListOfThousands(b *testing.B) {
	log, files := realLog(b), tree{}
	for i := range 5000 {
		files[fmt.Sprintf("binlog.%06d", i+1)] = log
	}
	files.enter(b)
	s := openSet(b, Options{}, ".")
	for b.Loop() {
		list(b, s)
	}
}

func FuzzIndex(f *testing.F) {
	f.Add([]byte("./binlog.000001\r\nC:\\logs\\b.1000000.gz\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		entries, _ := parseIndex(bytes.NewReader(text))
		for _, entry := range entries {
			if name := parseName(entry.name); strings.ContainsAny(entry.name, `/\`) || !name.numbered || name.number < 0 {
				t.Fatalf("got %+v", entry)
			}
		}
	})
}
