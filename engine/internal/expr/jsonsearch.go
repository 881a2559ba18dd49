package expr

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/substring"
)

// ofTwoDocuments makes JSON_CONTAINS and JSON_OVERLAPS.
func ofTwoDocuments(test func(a jsontext.Document, ctx context.Context, b jsontext.Document) (bool, error)) builder {
	return func(s site) *Expr {
		return s.documents(1).atPath(sqltype.Boolean, 2, func(v *values, d jsontext.Document) (sqltype.Value, error) {
			holds, err := test(d, v.env.Context, v.document(1))
			return sqltype.BoolValue(holds), err
		})
	}
}

// memberOf does not parse the value: text is a string.
func memberOf(s site) *Expr {
	s.args[0] = s.as(s.args[0], sqltype.JSON)
	return s.documents(1).pure(sqltype.Boolean, func(v *values) sqltype.Value {
		return sqltype.BoolValue(v.document(1).HasElement(v.document(0)))
	})
}

func wantsAll(oneOrAll string) (bool, error) {
	all := strings.EqualFold(oneOrAll, "all")
	if !all && !strings.EqualFold(oneOrAll, "one") {
		return false, errors.New("The second argument of json_search and json_contains_path is 'one' or 'all'")
	}
	return all, nil
}

func jsonContainsPath(s site) *Expr {
	return s.ofDocument(sqltype.Boolean, 2, func(v *values, p *pathArguments) (sqltype.Value, error) {
		all, err := wantsAll(v.text(1))
		for i := 0; i < len(p.paths) && err == nil && !v.check.Stopped(len(v.document(0))); i++ {
			if p.found, err = p.paths[i].Find(v.env.Context, p.found[:0], v.document(0)); len(p.found) > 0 != all {
				return sqltype.BoolValue(!all), err
			}
		}
		return sqltype.BoolValue(all), err
	})
}

// jsonSearch searches the whole document, whose strings meet the pattern as constants in utf8mb4_bin would.
func jsonSearch(s site) *Expr {
	escape := '\\'
	if len(s.args) > 3 {
		if _, known := s.constant(3); !known || len(s.args) > 4 {
			return s.refuse("json_search with paths, or with an escape that is not constant, is not supported: search what -> selects")
		}
		if text := s.constants().text(3); text != "" {
			escape, _ = utf8.DecodeRuneInString(text)
		}
	}
	c := s.collation(Constant(jsonText(), sqltype.TextValue("")), s.args[2])
	return s.with(s.name, s.args[0], s.args[1], s.args[2], Integer(int64(escape))).documents(0).perWorker(sqltype.JSON, func() compute {
		j := &jsonSearcher{like: newLike(c, escape)}
		if s.hasValue(2) && !c.Guessed() && escape != '%' {
			if pattern := s.constants().text(2); len(pattern) <= substring.Short && !strings.HasSuffix(pattern, string(escape)) {
				j.anywhere, j.anywherePattern = newLike(c, escape), "%"+pattern+"%"
			}
		}
		return j.search
	})
}

// jsonSearcher is one worker's JSON_SEARCH.
type jsonSearcher struct {
	like *textSearch[bool]
	// anywhere, if it is set, looks for the pattern in a document's text, which rules most out.
	anywhere        *textSearch[bool]
	anywherePattern string
	walker          jsontext.Walker
	// room holds a string without its escapes, and then its path.
	room []byte
}

func (j *jsonSearcher) search(v *values) (sqltype.Value, error) {
	all, err := wantsAll(v.text(1))
	if err != nil {
		return sqltype.NullValue, err
	}
	if text := v.text(0); j.anywhere != nil && strings.IndexByte(text, '\\') < 0 {
		if found, err := j.anywhere.run(&v.check, text, j.anywherePattern); !found && err == nil {
			return sqltype.NullValue, nil
		}
	}
	pattern, paths, count := v.text(2), append(v.buffer(), '['), 0
	j.walker.Strings(v.document(0), func(quoted jsontext.Document) bool {
		var matches bool
		if matches, err = j.like.run(&v.check, quoted.UnquoteIn(&j.room), pattern); matches {
			j.room = j.walker.AppendPath(j.room[:0])
			paths, count = append(jsontext.AppendQuoted(paths, string(jsontext.View(j.room))), ", "...), count+1
		}
		return err == nil && (all || !matches) && len(paths) <= maxText && !v.check.Stopped(len(quoted)+len(pattern))
	})
	switch listed := v.built(paths).Text; count {
	case 0:
		return sqltype.NullValue, err
	case 1:
		return sqltype.TextValue(listed[1 : len(listed)-2]), err
	}
	return v.built(append(paths[:len(paths)-2], ']')), err
}
