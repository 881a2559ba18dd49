package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/split"
)

// initFile is the SQL that each user's session starts with. It is run once as it is loaded, to check it. The views
// that it made then are shared by all sessions, so that a connection waits neither for the parser nor for the logs,
// and does not fail once a view's table has been purged. The other statements run again, since they may read the clock
// or the logs.
type initFile struct {
	path       string
	statements []initStatement
}

type initStatement struct {
	split.Statement
	// view is what the statement made under name, if it is a CREATE VIEW.
	view *object
	name objectName
}

// maxInitFile bounds the shared views, whose memory is not counted.
const maxInitFile = frontend.MaxStatement

// LoadInit reads and checks the file that sessions are to start with. It must be called before the first is made.
func (h *Host) LoadInit(ctx context.Context, path string) error {
	text, err := readInit(path)
	if err != nil {
		return fmt.Errorf("--init: %w", err)
	}
	file := initFile{path: path}
	trial := h.plainSession(Client{})
	defer trial.Close()
	trial.isTrial = true
	known := map[*object]bool{}
	for _, written := range split.All(text) {
		next := initStatement{Statement: written}
		if err := file.run(ctx, trial, next); err != nil {
			return err
		}
		for name, o := range trial.state.objects {
			if o.view != nil && !known[o] {
				known[o] = true
				next.name, next.view = name, &object{table: o.table, view: o.view, database: o.database, release: func() {}}
			}
		}
		file.statements = append(file.statements, next)
	}
	h.init = file
	return nil
}

func readInit(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	bytes, err := io.ReadAll(io.LimitReader(file, maxInitFile+1))
	if err != nil {
		return "", err
	}
	if len(bytes) > maxInitFile {
		return "", fmt.Errorf("%s is larger than %d MiB; for long lists of values, use --attach", path, maxInitFile>>20)
	}
	for i, line := range strings.Split(string(bytes), "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("%s: line %d is not UTF-8: save the file in that encoding", path, i+1)
		}
	}
	return string(bytes), nil
}

// Start runs what the session has yet to run of the init file. The first statement does so if nothing else has.
func (s *Session) Start(ctx context.Context) error {
	s.starting.Lock()
	defer s.starting.Unlock()
	for ; len(s.toRun) > 0; s.toRun = s.toRun[1:] {
		if err := s.host.init.run(ctx, s, s.toRun[0]); err != nil {
			return err
		}
	}
	return nil
}

func (f initFile) run(ctx context.Context, s *Session, next initStatement) error {
	_, err := s.runNow(ctx, next.Text, func(st *statement) (result, error) {
		st.isInit, st.compiler.LinesBefore = true, next.Line-1
		if next.view != nil {
			s.state.keep(next.name, next.view)
			return result{}, nil
		}
		outcome, err := st.execute(next.Text, nil)
		if err == nil && outcome.query != nil {
			err = newError(mysql.ER_SP_BADSELECT, "nothing would show this statement's result: keep it with CREATE VIEW name AS, or SELECT … INTO @name")
		}
		return result{}, err
	})
	if failure, ok := errors.AsType[*Error](err); ok {
		return newError(failure.Code, "%s: line %d: %w", f.path, next.Line, failure)
	}
	return err
}

// unseenWarnings returns the statement's warnings if it is of the init file, where nobody sees them. What it makes
// keeps them, for the statements that use that.
func (st *statement) unseenWarnings() []sql.Warning {
	if !st.isInit {
		return nil
	}
	return st.warnings()
}

func (st *statement) repeatWarnings(warnings []sql.Warning) {
	for _, warning := range warnings {
		st.session.state.warnings.add(warning)
	}
}
