package session

import (
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// maxWarnings bounds the warnings that expressions raise, which can differ for every row.
const maxWarnings = 64

// warningList collects the distinct warnings of one statement, from any goroutine.
type warningList struct {
	mu   sync.Mutex
	list []sql.Warning
}

func (l *warningList) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = nil
}

func (l *warningList) add(warning sql.Warning) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.list) < maxWarnings && !slices.Contains(l.list, warning) {
		l.list = append(l.list, warning)
	}
}

// after returns the warnings about the logs, all of them, and then those collected.
func (l *warningList) after(aboutLogs []string) []sql.Warning {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []sql.Warning
	for _, message := range aboutLogs {
		all = append(all, sql.Warning{Level: "Warning", Code: mysql.ER_UNKNOWN_ERROR, Message: message})
	}
	for _, warning := range l.list {
		if !slices.Contains(aboutLogs, warning.Message) {
			all = append(all, warning)
		}
	}
	return all
}
