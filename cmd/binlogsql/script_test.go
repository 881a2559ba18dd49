package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeFiles(t *testing.T, folder string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// runScript pipes a script to query -N, in a folder with some files to source.
func runScript(t *testing.T, script string, flags ...string) outcome {
	t.Helper()
	logs, err := filepath.Abs("../../examples/shop")
	if err != nil {
		t.Fatal(err)
	}
	cmd := program(t, append([]string{"query", "-N", logs}, flags...)...)
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(script)
	writeFiles(t, cmd.Dir, map[string]string{
		"a b.sql": "SELECT 7", "quits.sql": "SELECT 8;\nquit\nSELECT 0;", "loop.sql": "source loop.sql", "outer.sql": "\n\\. bad.sql", "bad.sql": "SELEC;",
		"utf16.sql": "\xff\xfeS\x00E\x00L\x00E\x00C\x00T\x00 \x009\x00\r\x00\n\x00", "binlog.000001": "\xfebin\x00\x00",
	})
	return finish(t, cmd)
}

func TestScriptsTakeTheCommandsOfTheMySQLClient(t *testing.T) {
	t.Parallel()
	// The output is that of mysql -N, version 8.4.2, less a space that its \p leaves after SELECT 5.
	const script = "use shop\nSELECT DATABASE();\nUSE `binlog` -- why\nSELECT DATABASE();\nuse shop; SELECT \\u binlog\nDATABASE();\nuse shop\nSELECT DATABASE()\\g\n" +
		"source a b.sql\n\\. quits.sql\nsource a b.sql; SELECT 1 \\c SELECT 2;\n" +
		"DELIMITER //\nSELECT 3; SELECT '//'//\ndelimiter ;\n\\d $$\nSELECT 4$$ \\d ;\nSELECT 5 \\p ;\nSELECT\n6\ngo\n;SELECT 10\\q\nSELECT 0;"
	const want = "shop\nbinlog\nbinlog\nshop\n7\n8\n7\n2\n3\n//\n4\n--------------\nSELECT 5\n--------------\n\n5\n6\n10\n"
	if got := runScript(t, script); got != (outcome{stdout: want}) {
		t.Errorf("%+v", got)
	}
}

func TestAScriptsFaultIsNamed(t *testing.T) {
	t.Parallel()
	for script, message := range map[string]string{
		"source loop.sql":      "loop.sql: line 1: loop.sql: the file would source itself",
		"\nsource outer.sql":   "line 2: outer.sql: line 2: bad.sql: line 1: ",
		"source binlog.000001": "not a text file",
		"tee binlog.000001":    "not a text file",
		"source .":             "not a plain file",
		`SELECT 1 \e`:          "only at the prompt",
		`SELECT 1 \z;`:         `unknown command \z`,
	} {
		if got := runScript(t, script+"\nSELECT 1;"); got.status != 1 || got.stdout != "" || !strings.Contains(got.stderr, message) {
			t.Errorf("%q: %+v", script, got)
		}
	}
}

func TestSourceReadsUTF16(t *testing.T) {
	t.Parallel()
	if got := runScript(t, "source utf16.sql"); got != (outcome{stdout: "9\n"}) {
		t.Errorf("%+v", got)
	}
}

func TestAScriptGetsEachWarningOnce(t *testing.T) {
	t.Parallel()
	script := strings.Repeat("SELECT COUNT(*) FROM changes;", 2) + "SHOW WARNINGS;"
	if got := runScript(t, script); strings.Count(got.stderr, "not logged") != 1 || !strings.Contains(got.stdout, "not logged") {
		t.Errorf("%+v", got)
	}
	if got := runScript(t, script, "--strict"); got.status != 1 || got.stdout != "" {
		t.Errorf("%+v", got)
	}
}
