package expr

import (
	crypto "crypto/rand"
	"errors"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// addSessionFunctions adds the functions that read the session, and those that give a new value at each call.
func addSessionFunctions(add adder) {
	add("connection_id", 0, 0, func(s callSite) *Expr { return Constant(sqltype.Uint64, sqltype.WordValue(s.env.ConnectionID)) })
	add("database schema", 0, 0, currentDatabase)
	add("version", 0, 0, func(s callSite) *Expr { return s.env.TextLiteral(s.env.Version) })
	add("user session_user system_user", 0, 0, func(s callSite) *Expr { return s.env.TextLiteral(s.env.User) })
	add("current_user", 0, 0, func(s callSite) *Expr { return s.env.TextLiteral(s.env.CurrentUser) })
	add("current_role", 0, 0, func(s callSite) *Expr { return s.env.TextLiteral("NONE") })
	add("found_rows", 0, 0, func(s callSite) *Expr { return Integer(s.env.FoundRows) })
	add("row_count", 0, 0, func(s callSite) *Expr { return Integer(s.env.RowCount) })
	add("last_insert_id", 0, 1, lastInsertID)
	add("rand", 0, 1, random)
	add("random_bytes", 1, 1, randomBytes)
	add("uuid", 0, 0, randomUUID)
	add("uuid_short", 0, 0, shortUUID)
	add("sleep", 1, 1, sleep)
}

func currentDatabase(s callSite) *Expr {
	if s.env.Database == "" {
		return Null(s.connectionText())
	}
	return s.env.TextLiteral(s.env.Database)
}

func lastInsertID(s callSite) *Expr {
	if len(s.args) == 0 {
		return Constant(sqltype.Uint64, sqltype.WordValue(s.env.LastInsertID))
	}
	id, _ := s.constant(0)
	if id.IsNull() || !s.class(0).Integral() || id.Word < 0 {
		return s.refuse("LAST_INSERT_ID takes only a constant integer, from 0")
	}
	return s.volatile().perRow(sqltype.Uint64, func(v *rowArgs) sqltype.Value {
		v.env.SetLastInsertID(id.Word)
		return id
	})
}

func random(s callSite) *Expr {
	if len(s.args) > 0 {
		return s.refuse("RAND with a seed is not supported: for a repeatable sample, use CRC32(key) %% 100 < 10")
	}
	return s.volatile().perRow(sqltype.Float64, func(*rowArgs) sqltype.Value { return sqltype.DoubleValue(rand.Float64()) })
}

func randomBytes(s callSite) *Expr {
	return s.hexAsNumbers().volatile().perRowOrError(bytesType(), func(v *rowArgs) (sqltype.Value, error) {
		length := v.clampedInt(0)
		if length < 1 || length > 1024 {
			return sqltype.NullValue, errors.New("length value is out of range in 'random_bytes': it takes 1 to 1024")
		}
		bytes := append(v.buffer(), make([]byte, length)...)
		_, err := crypto.Read(bytes)
		return v.built(bytes), err
	})
}

func randomUUID(s callSite) *Expr {
	return s.volatile().perRow(s.connectionText(), func(*rowArgs) sqltype.Value { return sqltype.TextValue(uuid.NewString()) })
}

// As in MySQL, UUID_SHORT counts up from the second in which the process started.
var (
	firstShortUUID = time.Now().Unix() << 24
	shortUUIDs     atomic.Int64
)

func shortUUID(s callSite) *Expr {
	return s.volatile().perRow(sqltype.Uint64, func(*rowArgs) sqltype.Value { return sqltype.WordValue(firstShortUUID + shortUUIDs.Add(1)) })
}

func sleep(s callSite) *Expr {
	return s.hexAsNumbers().takingNulls().volatile().perRowOrError(sqltype.Int64, func(v *rowArgs) (sqltype.Value, error) {
		seconds := -1.0
		if !v.at(0).IsNull() {
			seconds = v.double(0)
		}
		if seconds < 0 {
			return sqltype.NullValue, errors.New("Incorrect arguments to sleep: it takes a number of seconds, from 0")
		}
		select {
		case <-time.After(time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))):
			return sqltype.WordValue(0), nil
		case <-v.env.Context.Done():
			return sqltype.NullValue, v.env.Context.Err()
		}
	})
}
