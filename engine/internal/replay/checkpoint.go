package replay

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
)

// A checkpoint is some rows of a table on the target. Each has the checkpoint's name, a part, and its state as JSON.
const (
	checkpointTable   = "replay_checkpoint"
	checkpointColumns = "name VARCHAR(64) NOT NULL, part VARCHAR(300) NOT NULL, state LONGTEXT NOT NULL, PRIMARY KEY (name, part)"
	checkpointVersion = 1

	// ownerPart has a random text, which each run replaces. Only that run's lanes can commit.
	ownerPart = "owner"
	// choicePart is the Choice, and reachedPart the decoder.Mark after the last whole step.
	choicePart, reachedPart = "choice", "reached"
	// definitionsPart is that mark's Learned, which is large and seldom changes. Only a condition needs it.
	definitionsPart = "definitions"
	// executedPart has the target's own GTIDs from before the first run.
	executedPart = "executed"
	// The parts that begin with stepPrefix are the marks of an unfinished step: one for its latest statement, and one for each unit.
	stepPrefix    = "step "
	statementPart = stepPrefix + "statement"
)

// mark tells how far something has come in an unfinished step.
type mark struct {
	// File, Position and Index are the place of its latest event, by that event's first row.
	File     string `json:"file"`
	Position int64  `json:"position"`
	Index    uint32 `json:"row_index,omitempty"`
	// Until is the step's end. The next run must take the same step, or it could find XA transactions before a mark that were not there.
	Until string `json:"until"`

	// The rest is for a statement. All that comes before it has been applied.
	Outcome outcome `json:"outcome,omitempty"`
	// Fingerprint is that of its tables before it began.
	Fingerprint string `json:"fingerprint,omitempty"`
}

type outcome string

const (
	begun   outcome = "begun"
	done    outcome = "done"
	refused outcome = "refused"
)

// checkpoint is those rows as they are on the target, for the run that owns them.
type checkpoint struct {
	target *apply.Target
	// table is quoted, and name is a literal.
	table, name string
	owner       string
	choice      Choice
	executed    decoder.StoredGTIDs
	// reached is nil until a run has a start.
	reached decoder.Checkpoint
	// marks are those that the run found, by their parts, until it has finished their step.
	marks map[string]mark
	// stored has the states of the other parts.
	stored map[string]string
}

var errInUse = errors.New("another replay is using the checkpoint, or the DDL of one that was killed is still running")

// claimCheckpoint shuts out other runs, and then reads the checkpoint. With no name, it must be of the same choice.
func claimCheckpoint(target *apply.Target, name string, choice Choice) (c *checkpoint, err error) {
	c = &checkpoint{target: target, name: apply.Text(cmp.Or(name, "default")), choice: choice, marks: map[string]mark{}, stored: map[string]string{}}
	if c.table, err = target.OwnTable(checkpointTable, checkpointColumns, checkpointVersion); err != nil {
		return nil, err
	}
	taken, err := target.Lock("replay " + c.name)
	if err == nil && !taken {
		err = errInUse
	}
	if err == nil {
		err = c.renewOwner()
	}
	if err == nil {
		err = c.load()
	}
	if err != nil {
		return nil, err
	}
	if was := c.stored[choicePart]; was != "" && was != encode(choice) && name == "" {
		return nil, fmt.Errorf("its checkpoint is that of a replay with other options, %s: give --checkpoint a new name to start afresh, "+
			"or --checkpoint default to go on from %s with these", was, placeOf(c.reached))
	}
	return c, nil
}

// renewOwner waits for any commit of an earlier run that is under way, since that holds a lock on the row.
func (c *checkpoint) renewOwner() error {
	c.owner = encode(rand.Text())
	return c.target.Exec(c.put(map[string]string{ownerPart: c.owner}))
}

func (c *checkpoint) load() error {
	rows, err := c.target.Query("SELECT part, state FROM " + c.table + " WHERE name = " + c.name)
	for i := 0; i < len(rows) && err == nil; i++ {
		if part, state := rows[i][0], rows[i][1]; strings.HasPrefix(part, stepPrefix) {
			var m mark
			err = json.Unmarshal([]byte(state), &m)
			c.marks[part] = m
		} else {
			c.stored[part] = state
		}
	}
	if err != nil || c.stored[reachedPart] == "" && c.stored[choicePart] == "" && len(c.marks) == 0 {
		return err
	}
	c.reached = make(decoder.Checkpoint, 1)
	err = errors.Join(json.Unmarshal([]byte(c.stored[reachedPart]), &c.reached[0]), json.Unmarshal([]byte(c.stored[executedPart]), &c.executed))
	if learned := c.stored[definitionsPart]; learned != "" && err == nil {
		err = json.Unmarshal([]byte(learned), &c.reached[0].Learned)
	}
	if err != nil || !c.reached.IsSound() || len(c.marks) > 0 && c.begunUntil() == (decoder.Place{}) {
		return errors.Join(fmt.Errorf("the checkpoint %s in %s is damaged", c.name, c.table), err)
	}
	return nil
}

// hasFile tells whether the place that the checkpoint has reached lies in the log of this name.
func (c *checkpoint) hasFile(name string) bool {
	return c.stored[reachedPart] != "" && c.reached[0].File == name
}

// begunUntil is the end of the unfinished step, if there is one.
func (c *checkpoint) begunUntil() (until decoder.Place) {
	for _, m := range c.marks {
		until, _ = decoder.ParsePlace(m.Until)
	}
	return until
}

func encode[T any](state T) string {
	text, _ := json.Marshal(state) // Each kind of state can be written.
	return string(text)
}

// put is the statement that stores some parts.
func (c *checkpoint) put(states map[string]string) string {
	var rows []string
	for _, part := range slices.Sorted(maps.Keys(states)) {
		rows = append(rows, "("+c.name+", "+apply.Text(part)+", "+apply.Text(states[part])+")")
	}
	return "INSERT INTO " + c.table + " VALUES " + strings.Join(rows, ", ") + " ON DUPLICATE KEY UPDATE state = VALUES(state)"
}

// states are those of the parts that would differ at a checkpoint.
func (c *checkpoint) states(at decoder.Checkpoint) map[string]string {
	m, learned := at[0], at[0].Learned
	if m.Learned = nil; c.choice.Where == "" {
		learned = nil
	}
	states := map[string]string{choicePart: encode(c.choice), reachedPart: encode(m), definitionsPart: encode(learned), executedPart: encode(c.executed)}
	maps.DeleteFunc(states, func(part, state string) bool { return c.stored[part] == state })
	return states
}

// storeStart must come before a step leaves any mark. It does nothing if the target has the step's start.
func (c *checkpoint) storeStart() error {
	states := c.states(c.reached)
	if len(states) == 0 {
		return nil
	}
	statement := c.put(states)
	if err := c.target.Fits(len(statement)); err != nil {
		return err
	}
	maps.Copy(c.stored, states)
	return c.target.Exec(statement)
}

// finishing is the statements that end a step. Call finished once they have committed.
func (c *checkpoint) finishing(at decoder.Checkpoint) string {
	states := c.states(at)
	states[ownerPart] = c.owner // A statement needs a row.
	return c.put(states) + "; DELETE FROM " + c.table + " WHERE name = " + c.name + " AND part LIKE '" + stepPrefix + "%'"
}

func (c *checkpoint) finished(at decoder.Checkpoint) {
	maps.Copy(c.stored, c.states(at))
	clear(c.marks)
}

// commit adds some statements to a session's open transaction, and commits it unless another run has taken over.
func (c *checkpoint) commit(w *apply.Writer, statements string) error {
	if err := w.Fits(len(statements)); err != nil {
		return err
	}
	results, err := w.Run("SELECT state FROM " + c.table + " WHERE name = " + c.name + " AND part = '" + ownerPart + "' LOCK IN SHARE MODE; " + statements)
	if err != nil {
		return err
	}
	if rows := results[0].Rows; len(rows) == 0 || rows[0][0] != c.owner {
		return fmt.Errorf("another replay has taken over the checkpoint %s", c.name)
	}
	return w.Exec("COMMIT")
}
