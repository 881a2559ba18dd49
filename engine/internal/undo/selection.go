package undo

import (
	"context"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
)

// noteSelection makes a part for each chunk with selected changes, and decides whether conflicts are possible.
func (j *job) noteSelection(ctx context.Context) error {
	var first *decoder.Chunk
	for _, c := range j.window.Snapshot.Chunks() {
		if j.window.Selected.Count(c) == 0 {
			continue
		}
		if first == nil {
			first = c
		}
		if c.File.Series != first.File.Series {
			return fmt.Errorf("the condition matches changes of two servers, in %s and %s: undo each server's apart", first.File.Name, c.File.Name)
		}
		j.parts[c] = new(part)
	}
	if first == nil {
		return errors.New("no change matches the condition, so there is nothing to undo")
	}
	if j.isLive {
		return nil
	}
	others, err := j.mayHaveOthers(ctx, first)
	if err != nil || !others && len(j.Columns) == 0 {
		return err
	}
	const rowsPerWord, fewestWords = 2, 64
	words := min(j.window.Selected.Total()/rowsPerWord, j.share/2/wordSize) + fewestWords
	if err := j.rowsMemory.Resize(ctx, words*wordSize); err != nil {
		return err
	}
	j.rows = make(filter, words)
	return nil
}

// mayHaveOthers tells, from the summaries, whether the logs have more changes than
// the selected ones from their first chunk on.
func (j *job) mayHaveOthers(ctx context.Context, first *decoder.Chunk) (bool, error) {
	if first.Resume != nil {
		return true, nil // Its transaction may have begun in an earlier file.
	}
	onward, err := j.window.Snapshot.Onward(first.File, first.Start)
	if err != nil {
		return false, err
	}
	cursor := onward.NewCursor(decoder.Needs{Counts: true})
	defer cursor.Close()
	unseen := j.window.Selected.Total()
	for _, c := range onward.Chunks() {
		for cursor.Reset(c); cursor.NextTally(); {
			unseen -= cursor.Tally().Rows
		}
		if err := errors.Join(cursor.Err(), ctx.Err()); err != nil || unseen < 0 {
			return true, err
		}
	}
	return false, nil
}
