//go:build unix

package main

import (
	"hash/crc32"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// floor does the least that any reader of a folder's logs must: it reads all
// their bytes and takes a CRC-32, on all cores.
func floor(args []string) error {
	const piece = 16 << 20
	var team errgroup.Group
	team.SetLimit(runtime.GOMAXPROCS(0))
	buffers := make(chan []byte, runtime.GOMAXPROCS(0))
	for range cap(buffers) {
		buffers <- make([]byte, 256<<10)
	}
	for _, path := range logsIn(args[0]) {
		for start, size := int64(0), sizeOf([]string{path}); start < size; start += piece {
			team.Go(func() error {
				file, err := os.Open(path)
				if err != nil {
					return err
				}
				defer file.Close()
				buffer := <-buffers
				_, err = io.CopyBuffer(crc32.NewIEEE(), io.NewSectionReader(file, start, piece), buffer)
				buffers <- buffer
				return err
			})
		}
	}
	return team.Wait()
}
