//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"
)

// facts are the answers, as go-mysql reads the logs.
type facts struct {
	// Moves are the updates that change partition.
	Changes, Moves int64
	// Groups counts changes by "table<tab>partition<tab>type", with 0 for no partition.
	Groups map[string]int64
	// Of the subject's after images: their number, the sum of amount, and those with the wanted key.
	Images, WithKey int64
	Amount          float64
	// ChangedCells counts the cells that updates changed, in all tables.
	ChangedCells int64
	// Largest are the sizes of the five largest transactions.
	Largest []int64
}

// goMySQLLoop is the peer that counts by partition. Given a subject after the
// folder, it goes on to work out all the facts.
func goMySQLLoop(args []string) error {
	var about subject
	if len(args) > 1 {
		if err := json.Unmarshal([]byte(args[1]), &about); err != nil {
			return err
		}
	}
	type group struct {
		table     string
		partition uint16
		kind      replication.EnumRowsEventType
	}
	counts, f := map[group]int64{}, facts{Groups: map[string]int64{}}
	var visit func(e *replication.BinlogEvent)
	visit = func(e *replication.BinlogEvent) {
		switch e := e.Event.(type) {
		case *replication.TransactionPayloadEvent:
			for _, inner := range e.Events {
				visit(inner)
			}
		case *replication.GTIDEvent:
			f.noteTransaction(int64(e.TransactionLength))
		case *replication.RowsEvent:
			step := 1
			if e.Type() == replication.EnumRowsEventTypeUpdate {
				if step = 2; e.SourcePartitionId != e.PartitionId {
					f.Moves += int64(len(e.Rows) / 2)
				}
			}
			counts[group{string(e.Table.Table), e.PartitionId, e.Type()}] += int64(len(e.Rows) / step)
			for i := 1; i < len(e.Rows) && step == 2 && about.Table != ""; i += step {
				for column, after := range e.Rows[i] {
					if !reflect.DeepEqual(e.Rows[i-1][column], after) {
						f.ChangedCells++
					}
				}
			}
			for i := step - 1; i < len(e.Rows) && string(e.Table.Table) == about.Table && e.Type() != replication.EnumRowsEventTypeDelete; i += step {
				f.noteImage(fmt.Sprint(e.Rows[i][about.KeyAt]) == strconv.Itoa(about.Wanted), fmt.Sprint(e.Rows[i][about.AmountAt]))
			}
		}
	}
	for _, file := range logsIn(args[0]) {
		parser := replication.NewBinlogParser()
		parser.SetVerifyChecksum(true)
		if err := parser.ParseFile(file, 0, func(e *replication.BinlogEvent) error { visit(e); return nil }); err != nil {
			return err
		}
	}
	for g, n := range counts {
		f.Groups[fmt.Sprintf("%s\t%d\t%s", g.table, g.partition, g.kind)] = n
		f.Changes += n
	}
	return json.NewEncoder(os.Stdout).Encode(f)
}

func (f *facts) noteTransaction(size int64) {
	if len(f.Largest) < 5 || size > f.Largest[0] {
		f.Largest = append(f.Largest, size)
		slices.Sort(f.Largest)
		f.Largest = f.Largest[max(0, len(f.Largest)-5):]
	}
}

func (f *facts) count(table, kind string) (n int64) {
	for group, changes := range f.Groups {
		if strings.HasPrefix(group, table+"\t") && strings.HasSuffix(group, kind) {
			n += changes
		}
	}
	return n
}

func (f *facts) noteImage(wanted bool, amount string) {
	number, _ := strconv.ParseFloat(amount, 64) // A wrong sum fails the checks.
	f.Images, f.Amount = f.Images+1, f.Amount+number
	if wanted {
		f.WithKey++
	}
}
