package attach

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// listed is a file of a folder or a pattern.
type listed struct {
	// name is its path below the folder.
	name string
	*content
	// keys are from the folders on that path that are named key=value, as Hive names them.
	keys []folderKey
}

type folderKey struct{ name, value string }

// hiveNull is the value of a key that is NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

func isPattern(path string) bool { return strings.ContainsAny(path, "*[") }

// splitPattern gives the folder above the first wildcard, and a pattern for each level below it.
func splitPattern(path string) (root string, levels []string) {
	for root = filepath.Clean(path); isPattern(root); root = filepath.Dir(root) {
		if _, err := os.Stat(root); err == nil {
			break
		}
		levels = slices.Insert(levels, 0, filepath.Base(root))
	}
	return root, levels
}

// folderName is what a folder's table is named after: orders for table=orders, and for orders.parquet.
func folderName(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	name := strings.TrimSuffix(filepath.Base(path), ".parquet")
	if key, isKey := keyOf(name); isKey {
		return key.value
	}
	return name
}

func keyOf(folder string) (_ folderKey, isKey bool) {
	unescaped := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			text = plain
		}
		return strings.ToValidUTF8(text, "\ufffd")
	}
	name, value, found := strings.Cut(folder, "=")
	return folderKey{unescaped(name), unescaped(value)}, found && name != ""
}

// listFiles finds the files of a folder or a pattern, in order of their names.
func (l *loader) listFiles(path string) ([]listed, error) {
	root, levels := splitPattern(path)
	w := &walk{loader: l, root: root, seen: map[string][]seenFile{}}
	if err := w.folder("", levels, nil); err != nil {
		return nil, err
	}
	if len(w.files) == 0 {
		return nil, errors.New("there are no Parquet files there")
	}
	slices.SortFunc(w.files, func(a, b listed) int { return strings.Compare(a.name, b.name) })
	slices.MaxFunc(w.files, func(a, b listed) int { return a.changed.Compare(b.changed) }).settle()
	return w.files, nil
}

type walk struct {
	*loader
	root  string
	files []listed
	// seen has the files so far, by their stamps.
	seen map[string][]seenFile
}

type seenFile struct {
	name string
	info fs.FileInfo
}

// folder lists what matches the levels, and all that is below that. above are the folders that lead here.
func (w *walk) folder(name string, levels []string, above []fs.FileInfo) error {
	entries, err := os.ReadDir(filepath.Join(w.root, name))
	if err := errors.Join(err, w.ctx.Err()); err != nil {
		return err
	}
	anyDepth := len(levels) > 0 && levels[0] == "**"
	if anyDepth {
		if err := w.folder(name, levels[1:], above); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		below, matches := levels, true
		if len(levels) > 0 && !anyDepth {
			if matches, err = filepath.Match(levels[0], entry.Name()); err != nil {
				return err
			}
			below = levels[1:]
		}
		switch base := entry.Name(); {
		case base == "_delta_log", base == ".hoodie":
			return errors.New("it is a Delta Lake or Hudi table, whose files also hold rows that were deleted; write it out as plain Parquet")
		case !matches, base[0] == '.', base[0] == '_' && !strings.Contains(base, "="):
		default:
			if err := w.entry(filepath.Join(name, base), below, above); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) entry(name string, levels []string, above []fs.FileInfo) error {
	path := filepath.Join(w.root, name)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return inFile(name, err)
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return fmt.Errorf("%s is a link to a folder that it is in", name)
	case info.IsDir():
		return w.folder(name, levels, append(slices.Clip(above), info))
	case len(levels) > 0:
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder", name)
	}
	file := listed{name: name}
	if file.content, err = inPlace(path, info); err != nil {
		return err
	}
	for _, other := range w.seen[file.stamp] {
		if other.name == name { // ** can match a file in several ways.
			return nil
		} else if os.SameFile(other.info, info) {
			return fmt.Errorf("%s and %s are one file, whose rows would count twice; attach a pattern that leaves out the link", other.name, name)
		}
	}
	for folder := range strings.SplitSeq(filepath.Dir(name), string(filepath.Separator)) {
		if key, isKey := keyOf(folder); isKey {
			file.keys = append(file.keys, key)
		}
	}
	const fileCost = 1 << 10
	w.files, w.seen[file.stamp] = append(w.files, file), append(w.seen[file.stamp], seenFile{name, info})
	return w.take(fileCost)
}
