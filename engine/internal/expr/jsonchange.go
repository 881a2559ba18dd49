package expr

import (
	"fmt"

	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// doubleBuffer holds a document that is changed several times. Each change reads one buffer and writes the other.
type doubleBuffer struct{ latest, earlier []byte }

func (b *doubleBuffer) next() []byte { return b.earlier[:0] }

func (b *doubleBuffer) keep(changed []byte) jsontext.Document {
	b.latest, b.earlier = changed, b.latest
	return jsontext.View(changed)
}

// jsonChange returns the builder of JSON_SET or a similar function. The arguments are a document, and then pairs of a
// path and a value. JSON_REMOVE has only paths.
func jsonChange(change jsontext.Change) builder {
	return func(s callSite) *Expr {
		stride := 2
		if change == jsontext.Remove {
			stride = 1
		} else if len(s.args)%2 == 0 {
			return s.refuse("%s takes a document, and then pairs of a path and a value", s.name)
		}
		newPaths := s.documents(0).pathsAt(1, stride)
		return s.takingNulls().perRowWithState(sqltype.JSON, func() rowFunc {
			p, buffers := newPaths(), doubleBuffer{}
			return func(v *rowArgs) (sqltype.Value, error) {
				d := v.document(0)
				for _, place := range p.places {
					if d == "" || v.at(place).IsNull() {
						return sqltype.NullValue, nil
					}
				}
				err := p.read(v)
				for i := 0; i < len(p.paths) && err == nil && !v.check.Stopped(len(d)); i++ {
					if p.paths[i].Many() {
						return sqltype.NullValue, manyPathError(s.name)
					}
					var value jsontext.Document
					if stride == 2 {
						value = v.json(p.places[i] + 1)
					}
					var changed []byte
					changed, err = d.AppendChanged(&v.check, buffers.next(), change, p.paths[i], value)
					if d = buffers.keep(changed); len(d) > MaxResult {
						return tooLong, nil
					}
				}
				if err != nil {
					return sqltype.NullValue, fmt.Errorf("%s: %w", s.name, err)
				}
				return documentValue(d), nil
			}
		})
	}
}

// merging binds a function that merges each further document into the first. merge gets "" for NULL.
func (s callSite) merging(merge jsontext.Merger) *Expr {
	return s.documents(s.allIndexes()...).perRowWithState(sqltype.JSON, func() rowFunc {
		var buffers doubleBuffer
		return func(v *rowArgs) (sqltype.Value, error) {
			merged := v.document(0)
			for i := 1; i < v.count() && len(merged) <= MaxResult && !v.check.Stopped(len(merged)); i++ {
				merged = buffers.keep(merge(&v.check, buffers.next(), merged, v.document(i)))
			}
			return documentValue(merged), nil
		}
	})
}

func jsonMergePreserve(s callSite) *Expr { return s.merging(jsontext.AppendMerged) }

// jsonMergePatch binds JSON_MERGE_PATCH. A patch that is not an object replaces the document, even a NULL one.
func jsonMergePatch(s callSite) *Expr {
	return s.takingNulls().merging(func(check *interrupt.Check, dst []byte, d, patch jsontext.Document) []byte {
		if d == "" && patch.Kind() == jsontext.Object {
			return dst
		}
		return jsontext.AppendPatched(check, dst, d, patch)
	})
}
