package replay_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/remote"
)

func TestOnEachServer(t *testing.T) {
	for version, options := range map[mysqltest.Version][]string{mysqltest.MySQL84: gtids, mysqltest.MySQL96: {"--gtid-mode=OFF"}, mysqltest.MariaDB: nil} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			p := start(t, version, version, options...)
			p.run(t, "every type, as rows events and as SQL", everyType)
			p.run(t, "a missing row or a duplicate key stops it", missAndDuplicate)
			p.run(t, "rows that come and go", briefRows)
			p.run(t, "unusual columns", unusualColumns)
			p.run(t, "no trigger fires", triggers)
			p.run(t, "later updates do not bring back what is left out", leftOut)
			p.run(t, "DDL runs as its session did", sessionSettings)
			p.run(t, "its own logs are refused, or copied to another name", ownLogs)
			switch version {
			case mysqltest.MySQL84:
				p.mysqlCases(t)
			case mysqltest.MySQL96:
				p.run(t, "a row that is its own ancestor is deleted once", ownAncestor)
			default:
				p.run(t, "sequences and versioned tables", mariaDBTables)
			}
			p.run(t, "random traffic survives kills", randomKills)
		})
	}
}

func (p *pair) mysqlCases(t *testing.T) {
	p.run(t, "recovery goes on from each bound to the next", bounds)
	p.run(t, "an XA transaction counts where it commits", xaAcrossBounds)
	p.run(t, "one partition takes rows in and lets them out", onePartition)
	p.run(t, "a condition chooses DDL", conditionOnDDL)
	p.run(t, "a write in statement format stops it", statementFormat)
	p.run(t, "moves without whole rows", minimalMoves)
	p.run(t, "one lane shows only whole transactions", wholeTransactions)
	p.run(t, "a follower outlasts its connections, and a failover", follower)
	p.run(t, "a start of now is kept", fromNow)
	p.run(t, "a table that differs is refused", differentTable)
	p.run(t, "generated columns need the writer's zone", generatedInZone)
	p.run(t, "the checkpoint is for one replay", checkpointOwner)
	p.run(t, "what a backup has is not applied again", executedElsewhere)
	p.run(t, "a stored checkpoint is taken up", storedCheckpoint)
	p.run(t, "DDL that was only begun runs once", begunDDL)
	p.run(t, "long rows", longRows)
	p.run(t, "a gap is refused", gap)
}

func everyType(p *pair) {
	var tables []*mysqltest.RandomTable
	for i, options := range []mysqltest.TableOptions{
		{Name: "plain", Key: mysqltest.IntegerKey, Partitions: 3},
		{Name: "it's `; -- \\", Key: mysqltest.TextKey, AwkwardNames: true},
		{Name: "no\nkey", Key: mysqltest.NoKey, AwkwardNames: true},
	} {
		options.Schema = "d"
		tables = append(tables, mysqltest.NewRandomTable(*seed*10+uint64(i), p.source.Version, options))
		p.write(tables[i].Create())
	}
	for round := range 4 {
		// The rounds go by events, by events of only the changed columns, and then both ways as SQL.
		if p.options.Checkpoint, p.options.Where = "one", [...]string{"", "TRUE"}[round%2]; round == 2 {
			p.withoutEvents()
		}
		for _, table := range tables {
			p.write(table.Insert(15))
			for range 20 {
				p.write(table.Change())
			}
		}
		if o := p.replay(); o.warnings != "" {
			p.t.Error(o.warnings)
		}
		p.isCopied()
	}
}

// Each run is cut off at a random moment, and has other lanes than the last. The source goes on meanwhile.
func randomKills(p *pair) {
	const rounds, stepsPerRound = 3, 130
	traffic, random := mysqltest.NewTraffic(p.t, p.source, *seed), rand.New(rand.NewPCG(*seed, 1))
	move := func() {
		p.write(fmt.Sprintf("UPDATE busy SET n = n + 1, part = part + id %% 3 WHERE id %% 23 = %d", random.IntN(23)))
	}
	p.write("CREATE TABLE busy (id INT, part INT, n INT, pad VARCHAR(300), PRIMARY KEY (id, part)) PARTITION BY HASH (part) PARTITIONS 5",
		"INSERT INTO busy SELECT n, n, 0, REPEAT('x', 300) FROM "+numbers(3), "CREATE TABLE a (n INT)", "CREATE TABLE b (n INT)")
	p.logs.MaxMemory = 1 // Batches are then as small as they get.
	for round := range rounds {
		for step := range stepsPerRound {
			if traffic.Step(); step%5 == 0 {
				move()
			}
			if step%40 == 0 {
				p.write(fmt.Sprintf("INSERT INTO a VALUES (%d)", step), "RENAME TABLE a TO c, b TO a, c TO b")
			}
		}
		// All but the last round leave some work, so that the next finds a longer log than its step was made from.
		for tries, isDone := 0, false; !isDone && (tries < 5 || round == rounds-1); tries++ {
			p.options.Lanes = 1 + random.IntN(5)
			isDone = p.tryFor(time.Duration(tries*10+random.IntN(250))*time.Millisecond, *crashesInDDL && tries == 1)
		}
	}
	p.isCopied()
	for range 100 {
		move()
	}
	p.tryFor(time.Duration(30+random.IntN(100))*time.Millisecond, true)
	p.replay()
	p.isCopied()
	if o := p.replay(); o.Changes+o.Statements != 0 {
		p.t.Errorf("one more run gives %+v", o)
	}
}

// tryFor stops replay, or else the target, after a while. To end a context closes its sockets, as a kill would.
func (p *pair) tryFor(while time.Duration, killsTarget bool) (isDone bool) {
	p.t.Helper()
	ctx, cancel := context.WithCancel(p.t.Context())
	defer cancel()
	stopped := make(chan struct{})
	time.AfterFunc(while, func() {
		defer close(stopped)
		if killsTarget {
			p.target.Kill()
		} else {
			cancel()
		}
	})
	err := p.try(ctx).err
	if <-stopped; killsTarget {
		if err := p.target.Restart(); err != nil {
			p.t.Fatal(err)
		}
		p.target.Exec(p.t, mysqltest.RandomSession)
	}
	if err != nil && !errors.Is(err, context.Canceled) && (!killsTarget || !remote.Unreachable(err)) {
		p.t.Fatal(err)
	}
	return err == nil
}
