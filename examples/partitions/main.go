// Command partitions keeps a count of rows for each partition, each on a goroutine
// of its own. A real consumer would write to its partition's copy instead.
//
//	go run ./examples/partitions examples/employees
package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/engine"
)

func main() {
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, sources []string) error {
	logs, err := engine.Open(ctx, engine.Options{Sources: sources})
	if err != nil {
		return err
	}
	defer logs.Close()

	var mu sync.Mutex
	var lines []string
	err = logs.EachPartition(ctx, engine.Consumers{
		Warn: func(message string) { log.Print(message) },
		Consume: func(_ context.Context, partition engine.Partition, changes iter.Seq[engine.Change]) error {
			line, err := summarise(changes)
			mu.Lock()
			defer mu.Unlock()
			lines = append(lines, fmt.Sprintf("%s: %s\n", partition, line))
			return err
		},
	})
	if err != nil {
		return err
	}
	slices.Sort(lines)
	_, err = io.WriteString(out, strings.Join(lines, ""))
	return err
}

func summarise(changes iter.Seq[engine.Change]) (string, error) {
	var last engine.Change
	rows := 0
	for last = range changes {
		switch last.Type {
		case "INSERT", "MOVE_IN":
			rows++
		case "DELETE", "MOVE_OUT":
			rows--
		}
	}
	image := last.After
	if last.Type == "DELETE" || last.Type == "MOVE_OUT" {
		image = last.Before
	}
	if image == nil { // The run failed before the first change came.
		return "", nil
	}
	row, err := image.AppendJSON(nil, nil)
	return fmt.Sprintf("%+d rows, lastly %s %s", rows, last.Type, row), err
}
