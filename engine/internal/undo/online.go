package undo

import (
	"regexp"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// gh-ost and pt-online-schema-change make a copy of a table t, alter it, fill it with t's rows, and swap the two:
//
//	RENAME TABLE t TO _t_del, _t_gho TO t
//
// That is as if t had had the copy's ALTERs. Only the copy's name tells such a swap from one that brings in other rows.

// onlineChange gives those ALTERs, if the statement that ends a chunk is such a swap.
func onlineChange(c *decoder.Chunk, swap *ddl.Statement, name schema.Name) (alters []*ddl.Statement, isSwap bool) {
	if len(swap.Renames) != 2 || !apply.Covers(swap.Renames[0].From, name) || !apply.Covers(swap.Renames[1].To, name) {
		return nil, false
	}
	timeline, copyName := c.File.Series.Timeline(), swap.Renames[1].From
	life := timeline.LifeOf(c.Step(), copyName)
	if life == nil || !life.Created || !regexp.MustCompile(`(?i)^_+`+regexp.QuoteMeta(name.Table)+`_(gho|new)$`).MatchString(copyName.Table) || !beginsAsCopy(life, name) {
		return nil, false
	}
	for _, stage := range life.Stages[1 : life.StageAt(c.Step())+1] {
		alters = append(alters, new(timeline.Read(stage.Statement)))
	}
	return alters, true
}

func beginsAsCopy(life *schema.Life, name schema.Name) bool {
	first := life.Stages[0]
	if apply.Covers(life.Timeline.Read(first.Statement).Like, name) {
		return true
	}
	original := life.Timeline.LifeOf(first.From, name)
	if original == nil || first.Columns == nil {
		return false
	}
	stage := original.Stages[original.StageAt(first.From)]
	return slices.Equal(first.Key, stage.Key) && slices.EqualFunc(first.Columns, stage.Columns, func(a, b value.Column) bool {
		return a.Name == b.Name && a.Type == b.Type && a.Scale == b.Scale && a.Generated == b.Generated
	})
}
