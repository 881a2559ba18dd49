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

// ofTwoDocuments returns the builder of JSON_CONTAINS or JSON_OVERLAPS.
func ofTwoDocuments(test func(a jsontext.Document, ctx context.Context, b jsontext.Document) (bool, error)) builder {
	return func(s callSite) *Expr {
		return s.documents(1).atPath(sqltype.Boolean, 2, func(v *rowArgs, d jsontext.Document) (sqltype.Value, error) {
			holds, err := test(d, v.env.Context, v.document(1))
			return sqltype.BoolValue(holds), err
		})
	}
}

// memberOf binds MEMBER OF. Text on its left is a JSON string, and is not parsed.
func memberOf(s callSite) *Expr {
	s.args[0] = s.convert(s.args[0], sqltype.JSON)
	return s.documents(1).perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value {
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

func jsonContainsPath(s callSite) *Expr {
	return s.ofDocument(sqltype.Boolean, 2, func(v *rowArgs, p *pathArguments) (sqltype.Value, error) {
		all, err := wantsAll(v.text(1))
		for i := 0; i < len(p.paths) && err == nil && !v.check.Stopped(len(v.document(0))); i++ {
			if p.found, err = p.paths[i].Find(v.env.Context, p.found[:0], v.document(0)); len(p.found) > 0 != all {
				return sqltype.BoolValue(!all), err
			}
		}
		return sqltype.BoolValue(all), err
	})
}

// jsonSearch binds JSON_SEARCH over a whole document. The collation is chosen as if the document's strings were
// constants in utf8mb4_bin.
func jsonSearch(s callSite) *Expr {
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
	return s.subcall(s.name, s.args[0], s.args[1], s.args[2], Integer(int64(escape))).documents(0).perRowWithState(sqltype.JSON, func() rowFunc {
		j := &jsonSearcher{like: newLike(c, escape)}
		if s.isNonNullConstant(2) && !c.Guessed() && escape != '%' {
			if pattern := s.constants().text(2); len(pattern) <= substring.Short && !strings.HasSuffix(pattern, string(escape)) {
				j.anywhere, j.anywherePattern = newLike(c, escape), "%"+pattern+"%"
			}
		}
		return j.search
	})
}

// jsonSearcher is the state of one worker's JSON_SEARCH.
type jsonSearcher struct {
	like *textSearch[bool]
	// anywhere, if it is set, searches for the pattern in a document's whole text. That rules out most documents
	// without walking them.
	anywhere        *textSearch[bool]
	anywherePattern string
	walker          jsontext.Walker
	// room is a buffer for an unescaped string, and then for that string's path.
	room []byte
}

func (j *jsonSearcher) search(v *rowArgs) (sqltype.Value, error) {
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
		return err == nil && (all || !matches) && len(paths) <= MaxResult && !v.check.Stopped(len(quoted)+len(pattern))
	})
	switch listed := v.built(paths).Text; count {
	case 0:
		return sqltype.NullValue, err
	case 1:
		return sqltype.TextValue(listed[1 : len(listed)-2]), err
	}
	return v.built(append(paths[:len(paths)-2], ']')), err
}
