package expr

import (
	"fmt"

	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// versions holds a document that is changed several times. Each change reads one buffer and writes the other.
type versions struct{ latest, earlier []byte }

func (b *versions) next() []byte { return b.earlier[:0] }

func (b *versions) keep(changed []byte) jsontext.Document {
	b.latest, b.earlier = changed, b.latest
	return jsontext.View(changed)
}

// jsonChange makes a function of a document and of paths, each with a value unless it is to be removed.
func jsonChange(change jsontext.Change) builder {
	return func(s site) *Expr {
		stride := 2
		if change == jsontext.Remove {
			stride = 1
		} else if len(s.args)%2 == 0 {
			return s.refuse("%s takes a document, and then pairs of a path and a value", s.name)
		}
		newPaths := s.documents(0).pathsAt(1, stride)
		return s.takingNulls().perWorker(sqltype.JSON, func() compute {
			p, buffers := newPaths(), versions{}
			return func(v *values) (sqltype.Value, error) {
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
					if d = buffers.keep(changed); len(d) > maxText {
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

// merging makes a function that merges each document into the first. Merge is given "" for NULL.
func (s site) merging(merge jsontext.Merger) *Expr {
	return s.documents(s.everyPlace()...).perWorker(sqltype.JSON, func() compute {
		var buffers versions
		return func(v *values) (sqltype.Value, error) {
			merged := v.document(0)
			for i := 1; i < v.count() && len(merged) <= maxText && !v.check.Stopped(len(merged)); i++ {
				merged = buffers.keep(merge(&v.check, buffers.next(), merged, v.document(i)))
			}
			return documentValue(merged), nil
		}
	})
}

func jsonMergePreserve(s site) *Expr { return s.merging(jsontext.AppendMerged) }

// jsonMergePatch lets a patch that is no object replace even NULL.
func jsonMergePatch(s site) *Expr {
	return s.takingNulls().merging(func(check *interrupt.Check, dst []byte, d, patch jsontext.Document) []byte {
		if d == "" && patch.Kind() == jsontext.Object {
			return dst
		}
		return jsontext.AppendPatched(check, dst, d, patch)
	})
}
