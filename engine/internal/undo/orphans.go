package undo

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// appendKeyValue appends, as a row constructor, the value that the current edit takes from
// a parent or gives to a child. It appends nothing if part of it is NULL: that refers to no row.
func (w *walker) appendKeyValue(dst []byte, e end) (_ []byte, err error) {
	if !e.logged() {
		return dst, fmt.Errorf("the foreign key %s of %s could cascade, and the logged rows of %s lack its columns: drop it, and run undo again",
			e.Name, e.Child, e.Parent)
	}
	start, separator := len(dst), "("
	for _, i := range e.columns {
		cell := len(dst) + len(separator)
		if dst, err = w.sql.AppendCell(append(dst, separator...), &w.edit, i, !e.isParent); err != nil || string(dst[cell:]) == "NULL" {
			return dst[:start], err
		}
		separator = ", "
	}
	return append(dst, ')'), nil
}

// childColumns lists the key's columns in the child, which is called c.
func (l *link) childColumns(separator string) string {
	columns := make([]string, len(l.Columns))
	for n, name := range l.Columns {
		columns[n] = string(sqltext.AppendName([]byte("c."), name))
	}
	return strings.Join(columns, separator)
}

// childCheck is the condition that the current edit changes no other rows through a key, and what is the matter otherwise.
// It is empty if no row can refer to the edit's.
func (w *walker) childCheck(e end) (condition, otherwise string, _ error) {
	value, err := w.appendKeyValue(nil, e)
	if len(value) == 0 {
		return "", "", err
	}
	fate := "be deleted"
	if w.edit.Kind == row.Update {
		fate = "change its key"
	}
	return fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s c WHERE (%s) = %s LOCK IN SHARE MODE)", sqltext.Quote(e.Child), e.childColumns(", "), value),
		fmt.Sprintf("rows of %s refer to a row that would %s", e.Child, fate), nil
}

// orphanCheck stops the script if a child with one of the values has no parent.
func (l *link) orphanCheck(values []byte) check {
	matches := make([]string, len(l.Columns))
	for n := range matches {
		matches[n] = fmt.Sprintf("p.%s = c.%s", sqltext.AppendName(nil, l.ParentColumns[n]), sqltext.AppendName(nil, l.Columns[n]))
	}
	fault := "refer to a row that is missing"
	if l.isParent {
		fault = "refer to a row that would be deleted or change its key"
	}
	return forbid(fmt.Sprintf("rows of %s %s: %s [%s]", l.Child, fault, l.Parent, blank), l.childColumns(", ', ', "),
		fmt.Sprintf("%s c WHERE (%s) IN (%s) AND NOT EXISTS (SELECT 1 FROM %s p WHERE %s LOCK IN SHARE MODE) LIMIT 1 LOCK IN SHARE MODE",
			sqltext.Quote(l.Child), l.childColumns(", "), values, sqltext.Quote(l.Parent), strings.Join(matches, " AND ")))
}

// valueList gathers one link's values for an IN.
type valueList struct {
	link   *link
	values []byte
}

// deferredChecks emits the checks that a chunk's statements have put off.
func (w *walker) deferredChecks(ctx context.Context, c *decoder.Chunk, emit func(*block) error) error {
	// A short list keeps the server on the child's index.
	const longestList = 1500
	var lists []*valueList
	flush := func(list *valueList) error {
		if len(list.values) == 0 {
			return nil
		}
		b := blocks.Get().(*block)
		b.data, list.values = w.job.appendCheck(b.data[:0], list.link.orphanCheck(list.values[len(", "):])), list.values[:0]
		return emit(b)
	}
	var value []byte
	err := w.walk(ctx, c, func(hasSelected bool) bool { return hasSelected }, func(selected bool) error {
		t, err := w.planRevert(selected)
		if t == nil {
			return err
		}
		for _, e := range w.planKeys(t).deferred {
			at := slices.IndexFunc(lists, func(list *valueList) bool { return list.link == e.link })
			if at < 0 {
				at, lists = len(lists), append(lists, &valueList{link: e.link})
			}
			list := lists[at]
			if value, err = w.appendKeyValue(value[:0], e); err != nil {
				return err
			}
			if len(value) > 0 && !bytes.HasSuffix(list.values, value) {
				list.values = append(append(list.values, ", "...), value...)
			}
			if len(list.values) > longestList {
				if err := flush(list); err != nil {
					return err
				}
			}
		}
		return nil
	})
	for i := 0; i < len(lists) && err == nil; i++ {
		err = flush(lists[i])
	}
	return err
}
