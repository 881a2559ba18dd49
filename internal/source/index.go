package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxIndexLine is well above a server's limit of 512 bytes for a path.
const maxIndexLine = 4096

// indexEntry is one line of an index: a path on the machine that wrote it.
type indexEntry struct{ dir, name string }

func parseIndex(r io.Reader) ([]indexEntry, error) {
	var entries []indexEntry
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxIndexLine)
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if line == "" {
			continue
		}
		start := strings.LastIndexAny(line, `/\`) + 1
		if !parseName(line[start:]).numbered || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("line %d does not name a log such as ./binlog.000001", number)
		}
		entries = append(entries, indexEntry{strings.ReplaceAll(line[:start], `\`, "/"), line[start:]})
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("not an index of logs: %w", err)
	}
	if len(entries) == 0 {
		return nil, errors.New("the index lists no logs")
	}
	return entries, nil
}

func looksLikeIndex(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	_, err := parseIndex(bytes.NewReader(first))
	return err == nil
}

func readIndex(path string) ([]indexEntry, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return parseIndex(f)
}

// collectIndex takes the logs that an index lists, as one series.
func collectIndex(found *collection, spec spec) error {
	files, missing, err := statIndex(spec)
	if err != nil || len(missing) > 0 {
		// A server replaces its index, and then deletes logs, while we read.
		files, missing, err = statIndex(spec)
	}
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%s lists %s, found neither there nor beside the index: copy the logs too", spec.text, enumerate(missing))
	}
	last := files[len(files)-1]
	series := seriesOf(last.origin, last.Name)
	for _, file := range files {
		found.add(series, file)
	}
	if len(missing) > 0 {
		found.warn(series, fmt.Sprintf("%s lists %s, which cannot be found: those changes are left out", spec.text, enumerate(missing)))
	}
	return nil
}

func statIndex(spec spec) (files []File, missing []string, err error) {
	entries, err := readIndex(spec.path)
	if err != nil {
		return nil, nil, pathError(spec.text, err)
	}
	dirs := locate(entries, filepath.Dir(spec.path))
	for _, entry := range entries {
		file, err := statMember(filepath.Join(dirs[entry.dir], entry.name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, entry.dir+entry.name)
		case err != nil:
			return nil, nil, err
		default:
			files = append(files, file)
		}
	}
	return files, missing, nil
}

// locate maps each directory that an index names to one here. If any of its logs
// lies beside the index, they all are taken to: the path in a copied index may
// well exist on this machine too, and hold another server's logs.
func locate(entries []indexEntry, beside string) map[string]string {
	dirs := map[string]string{}
	for _, entry := range slices.Backward(entries) {
		if dirs[entry.dir] == "" {
			if _, err := statMember(filepath.Join(beside, entry.name)); !errors.Is(err, fs.ErrNotExist) {
				dirs[entry.dir] = beside
			}
		}
	}
	for _, entry := range entries {
		if dirs[entry.dir] != "" {
			continue
		}
		dir := filepath.FromSlash(entry.dir)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(beside, dir)
		}
		if resolved, err := resolve(dir); err == nil {
			dir = resolved
		}
		dirs[entry.dir] = dir
	}
	return dirs
}

func enumerate(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}
