package undo

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// selectChanges runs the condition, once: it may not give the same answer twice.
func (j *job) selectChanges(ctx context.Context) error {
	condition, err := j.Host.Condition(ctx, "changes", j.Where)
	if err != nil {
		return err
	}
	if j.window, err = j.statement.Snapshot(ctx); err != nil {
		return err
	}
	rows, err := j.Host.Query(ctx, "SELECT position, row_index, file FROM changes WHERE "+condition)
	if err != nil {
		return err
	}
	s := selection{job: j, chunks: j.window.Chunks()}
	count, err := rows.Encode(appendPlace, s.take)
	if err != nil {
		return err
	}
	for _, warning := range rows.Warnings() {
		if err := j.statement.Warn(warning); err != nil {
			return err
		}
	}
	if count == 0 {
		return errors.New("no change matches the condition, so there is nothing to undo")
	}
	if others, err := s.mayHaveOthers(count); err != nil {
		return err
	} else if others {
		const rowsPerWord = 2
		j.rows = make(filter, min(count/rowsPerWord+64, j.memory/16))
	}
	return errors.Join(s.endRun(), j.selected.flush())
}

// appendPlace writes position(8) row_index(4) file 0(1).
func appendPlace(dst []byte, r session.Row) ([]byte, error) {
	position, _ := r.Value(0).(int64)
	index, _ := r.Value(1).(int64)
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, uint64(position)), uint32(index))
	dst, _ = r.AppendText(dst, 2)
	return append(dst, 0), nil
}

// selection files the places, which come in log order, under their chunks.
type selection struct {
	*job
	// chunks starts with that of the open run.
	chunks []*decoder.Chunk
	first  *decoder.Chunk
	part   *part
	open   run
}

func (s *selection) take(places []byte) error {
	for len(places) > 0 {
		position, index := int64(binary.LittleEndian.Uint64(places)), binary.LittleEndian.Uint32(places[8:])
		places = places[12:]
		if s.part != nil && position == s.open.position && index == s.open.first+s.open.count && startsWithFile(places, s.chunks[0]) {
			s.open.count++
		} else if err := s.startRun(places, position, index); err != nil {
			return err
		}
		places = places[len(s.chunks[0].File.Name)+1:]
	}
	return nil
}

func startsWithFile(text []byte, c *decoder.Chunk) bool {
	name := c.File.Name
	return len(text) > len(name) && text[len(name)] == 0 && string(text[:len(name)]) == name
}

func (s *selection) startRun(file []byte, position int64, index uint32) error {
	if err := s.endRun(); err != nil {
		return err
	}
	for len(s.chunks) > 0 && (position >= s.chunks[0].End || !startsWithFile(file, s.chunks[0])) {
		s.chunks, s.part, s.open = s.chunks[1:], nil, run{}
	}
	if len(s.chunks) == 0 || position < max(s.open.position, s.chunks[0].Start) || position == s.open.position && index < s.open.first+s.open.count {
		return errors.New("internal error: the selected changes are not in log order")
	}
	c := s.chunks[0]
	if s.first == nil {
		s.first = c
	}
	if c.File.Series != s.first.File.Series {
		return fmt.Errorf("the condition matches changes of two servers, in %s and %s: undo each server's apart", s.first.File.Name, c.File.Name)
	}
	if s.part == nil {
		s.part = new(part)
		s.parts[c] = s.part
	}
	s.open = run{position: position, first: index, count: 1}
	return nil
}

func (s *selection) endRun() error {
	if s.part == nil {
		return nil
	}
	return s.selected.add(&s.part.selected, s.open)
}

// mayHaveOthers tells, from the summaries, whether the logs have more changes than
// the selected ones from their first chunk on.
func (s *selection) mayHaveOthers(selected int64) (bool, error) {
	if s.first.Resume != nil {
		return true, nil // Its transaction may have begun in an earlier file.
	}
	onward, err := s.window.Onward(s.first.File, s.first.Start)
	if err != nil {
		return false, err
	}
	cursor := onward.NewCursor(decoder.Needs{Counts: true})
	defer cursor.Close()
	for _, c := range onward.Chunks() {
		for cursor.Reset(c); cursor.NextTally(); {
			selected -= cursor.Tally().Rows
		}
		if err := cursor.Err(); err != nil || selected < 0 {
			return true, err
		}
	}
	return false, nil
}
