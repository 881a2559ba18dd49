package expr

import (
	"sync"
	"testing"
)

func TestGoroutinesCanShareAnExpression(t *testing.T) {
	s := everydaySample(t)
	e := s.parse(t, `(concat (> (year dt) (/ 1 3)) (like dt '2%') (regexp_like dt '^\d') (in (md5 dt) 'a' 'b') (in (row i e) (row 0 'a') (row 0 'b'))
		(json_extract '[7]' (concat '$[' (* 0 dt) ']')))`)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			batch := s.rows.Batch()
			if v, err := e.Compile(s.places).Eval(batch, batch.Rows); err != nil || v.Value(9).Text != "111007" {
				t.Errorf("got %v, %v", v, err)
			}
		})
	}
	group.Wait()
}
