package attach

import (
	"bytes"
	"errors"
	"strings"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// pieceBytes is about how much text one worker reads at a time. Only tests change it.
var pieceBytes = 256 << 10

// piece is some whole rows of a text file.
type piece struct {
	Offset int64
	Size   int
	// Line is the number of its first line.
	Line int
}

// textFile is a separated or JSON file.
type textFile struct {
	*loader
	content *content
	// start and end are the offsets between which the rows are, and line is the number of the line at start.
	start, end int64
	line       int
}

// syntax is how a text file writes its rows. It has one of the two kinds.
type syntax struct {
	Separated *dialect
	JSON      *objects
}

// rowReader reads the rows of pieces, for one goroutine.
type rowReader interface {
	begin(text string, line int)
	// next gives io.EOF after the last row. The cells are appended to room, and may be views of the text.
	next(room []string) (row, error)
}

var errLongRow = errors.New("a row is too long")

// cut gives yield each piece and its text, in order. whole tells how many bytes of a text are whole rows.
// It stops with errLongRow, and at the row's line, if none end within longest bytes.
func (f *textFile) cut(longest int, whole func(text string) int, yield func(piece, string) error) (line int, err error) {
	var reader contentReader
	defer reader.use(f.content).close()
	memory := scratch{meter: f.meter}
	defer memory.release()
	var buffer []byte
	for at, size := (piece{Offset: f.start, Line: f.line}), pieceBytes; at.Offset < f.end; {
		at.Size = int(min(int64(size), f.end-at.Offset))
		if err := errors.Join(f.ctx.Err(), memory.resize(at.Size+at.Size/2)); err != nil {
			return 0, err
		}
		if buffer, err = reader.read(buffer, at.Offset, at.Size); err != nil {
			return 0, err
		}
		// A row takes memory however short it is, so a piece of very short ones is smaller.
		const mostLines = 16 << 10
		if lines := bytes.Count(buffer, []byte("\n")); lines > mostLines && size == pieceBytes {
			at.Size = at.Size * mostLines / lines
		}
		if at.Offset+int64(at.Size) < f.end {
			at.Size = whole(view(buffer[:at.Size]))
		}
		if at.Size == 0 {
			if size >= longest {
				return at.Line, errLongRow
			}
			size = min(2*size, longest)
			continue
		}
		text := view(buffer[:at.Size])
		if err := yield(at, text); err != nil {
			return 0, err
		}
		at.Offset, at.Line, size = at.Offset+int64(at.Size), at.Line+strings.Count(text, "\n"), pieceBytes
	}
	return 0, nil
}

// head reads the text from start on, up to some size.
func (f *textFile) head(size int) (string, error) {
	var reader contentReader
	defer reader.use(f.content).close()
	text, err := reader.read(nil, f.start, int(min(int64(size), f.end-f.start)))
	return view(text), err
}

// skip moves start past some text that is there.
func (f *textFile) skip(text string) {
	f.start, f.line = f.start+int64(len(text)), f.line+strings.Count(text, "\n")
}

// readGrid reads all the cells of a piece.
func (f *textFile) readGrid(p piece, rows rowReader) (*grid, error) {
	g := &grid{memory: scratch{meter: f.meter}}
	// Escapes are undone in copies of the text.
	if err := g.memory.grow(2 * p.Size); err != nil {
		return nil, err
	}
	var reader contentReader
	defer reader.use(f.content).close()
	text, err := reader.read(nil, p.Offset, p.Size)
	if err == nil {
		err = f.opts.checkText(view(text), p.Line)
	}
	if err != nil {
		return nil, err
	}
	const roomCells = 2048
	g.rows = make([]row, 0, min(strings.Count(view(text), "\n"), p.Size/2)+1)
	rows.begin(view(text), p.Line)
	for room, cost := []string(nil), 0; ; {
		r, err := rows.next(room)
		if fault.Ended(err) {
			return g, g.memory.grow(cost)
		} else if err != nil {
			return nil, err
		}
		r.place = int32(len(g.rows))
		g.rows = append(g.rows, r)
		// Rows share their room, which spares an allocation for each.
		width := max(len(r.cells), int(r.width))
		if cost += rowCost + width*cellCost; cap(room) >= 2*width {
			room = room[len(r.cells):len(r.cells)]
			continue
		}
		if err := g.memory.grow(cost); err != nil {
			return nil, err
		}
		room, cost = make([]string, 0, max(min(roomCells, p.Size), 4*width)), 0
	}
}
