package source

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// fileName is a name of the form BASE.NUMBER, perhaps with an archive's suffix, taken apart.
type fileName struct {
	log      string // Without the archive's suffix.
	base     string // Without the number too.
	number   int
	numbered bool
	archive  bool
	// began is the time in the name, if it has one.
	began int64
}

// perconaName is how Percona's operator names the logs that it archives: binlog_TIME_NUMBER_HASH.
var perconaName = regexp.MustCompile(`^binlog_(\d{10})_(\d{1,9})_[0-9a-f]{32}$`)

func parseName(name string) fileName {
	parsed := fileName{log: name}
	if suffix := filepath.Ext(name); IsArchiveSuffix(suffix) && suffix != name {
		parsed.log, parsed.archive = strings.TrimSuffix(name, suffix), true
	}
	parsed.base = parsed.log
	if strings.HasPrefix(name, "binlog_") {
		if parts := perconaName.FindStringSubmatch(parsed.log); parts != nil {
			parsed.began, _ = strconv.ParseInt(parts[1], 10, 64)
			parsed.number, _ = strconv.Atoi(parts[2])
			parsed.base, parsed.numbered = "binlog_", true
		}
	}
	// Servers pad the number to six digits.
	if dot := strings.LastIndexByte(parsed.log, '.'); dot > 0 && len(parsed.log)-dot > 6 {
		if number, err := strconv.ParseUint(parsed.log[dot+1:], 10, 31); err == nil {
			parsed.base, parsed.number, parsed.numbered = parsed.log[:dot], int(number), true
		}
	}
	return parsed
}

// seriesOf names the series to which a file of a folder belongs. A file without a number stands alone.
func seriesOf(origin, file string) string {
	name := parseName(file)
	if !name.numbered {
		return origin + "/" + name.log
	}
	return origin + "/" + name.base + ".*"
}

// qualifyNames puts the directory before the names of every series that shares
// a name with another: as little of it as tells all those directories apart.
func qualifyNames(all []Series) {
	if len(all) < 2 {
		return
	}
	// A server's logs come and go, and names must not change with them: any number with the same base is taken to clash.
	onServer := map[string]bool{}
	for _, series := range all {
		if series.OnServer {
			onServer[parseName(series.Files[0].Name).base] = true
		}
	}
	owner, clashes := map[string]int{}, map[int]bool{}
	for i, series := range all {
		for _, file := range series.Files {
			name := file.Name
			if base := parseName(name).base; onServer[base] {
				name = base
			}
			if other, taken := owner[name]; taken && other != i {
				clashes[i], clashes[other] = true, true
			}
			owner[name] = i
		}
	}
	origins := map[string]bool{}
	for i := range clashes {
		for _, file := range all[i].Files {
			origins[file.origin] = true
		}
	}
	depth := 1
	for !distinctAt(depth, origins) {
		depth++
	}
	for i := range clashes {
		for j, file := range all[i].Files {
			all[i].Files[j].Name = lastElements(file.origin, depth) + "/" + file.Name
		}
	}
}

func distinctAt(depth int, origins map[string]bool) bool {
	tails := map[string]bool{}
	for origin := range origins {
		tails[lastElements(origin, depth)] = true
	}
	return len(tails) == len(origins)
}

func lastElements(origin string, n int) string {
	elements := strings.Split(origin, "/")
	return strings.Join(elements[max(0, len(elements)-n):], "/")
}
