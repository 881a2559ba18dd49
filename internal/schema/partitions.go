package schema

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

// PartitionKey tells partitions apart within one timeline, or among timelines with the same history.
// A named partition has the same key in every epoch; one that is dropped and later made again
// under its name has another. An id with no name has a key of its own in each epoch.
type PartitionKey struct {
	table         Name
	name, subname string
	// epoch is when a named partition began. number is its subpartition, or the unnamed id.
	epoch  int
	number int32
}

// Partition is a partition, or a subpartition, during one epoch.
type Partition struct {
	Key           PartitionKey
	Schema, Table string
	Epoch         int
	// ID is -1 where the partition's place is not known.
	ID int32
	// Subpartition and Bound are empty where there is none, or it is not known.
	Name, Subpartition, Method, Expression, Bound, NamesFrom string
	// From and To are the steps at which the epoch begins and ends. To is -1 if it lasts.
	From, To int
}

func partAt(l *partitions.Layout, id int32) *partitions.Part {
	if l != nil {
		if p := l.At(int(id)); p != nil && p.Name != "" {
			return p
		}
	}
	return nil
}

// Partition returns the names behind a logged id. They are empty where they are not known.
func (r *Resolved) Partition(id int32) (name, subpartition string) {
	p := partAt(r.layout, id)
	if p == nil {
		return "", ""
	}
	if each := r.layout.Subpartitions; each > 0 {
		subpartition = p.Subpartition(int(id) % each)
	}
	return p.Name, subpartition
}

// PartitionKey identifies the partition behind a logged id.
func (r *Resolved) PartitionKey(id int32) PartitionKey {
	name, subpartition := r.Partition(id)
	if name == "" {
		return PartitionKey{table: r.version.track.name, epoch: r.Epoch, number: id}
	}
	return r.version.partitionKey(name, subpartition, int(id)%max(1, r.layout.Subpartitions))
}

func (v *version) partitionKey(name, subpartition string, number int) PartitionKey {
	key := PartitionKey{v.track.name, strings.ToLower(name), strings.ToLower(subpartition), v.epoch, int32(number)}
	births := v.track.births[key.name]
	if after, _ := slices.BinarySearch(births, v.epoch+1); after > 0 {
		key.epoch = births[after-1]
	}
	return key
}

// markBirths finds the epochs at which each partition name begins to mean a new partition.
func (t *Timeline) markBirths(tr *track) {
	var (
		previous *partitions.Layout
		names    map[string]bool
	)
	for i, v := range tr.versions {
		if t.end(tr, i) == v.step { // Only a stage of one statement, such as a swap.
			continue
		}
		l := v.partitioning(nil).get()
		if v.making != altered && v.making != renamed || v.change.Partitions.Action == ddl.Repartition || !sameMethod(l, previous) {
			previous, names = nil, nil
		}
		if l == previous || l == nil || l.Method == "" {
			continue
		}
		if tr.births == nil {
			tr.births = map[string][]int{}
		}
		now := l.Names()
		for name := range now {
			if !names[name] {
				tr.births[name] = append(tr.births[name], v.epoch)
			}
		}
		previous, names = l, now
	}
}

func sameMethod(a, b *partitions.Layout) bool {
	if a == nil || b == nil {
		return false
	}
	plain := func(text string) string { return strings.ReplaceAll(strings.ReplaceAll(text, "`", ""), " ", "") }
	return a.Method == b.Method && a.Subpartitions == b.Subpartitions && strings.EqualFold(plain(a.Expression), plain(b.Expression))
}

// Partitions lists every known partition in every epoch, table by table.
func (t *Timeline) Partitions() []Partition {
	var all []Partition
	for _, tr := range t.ordered {
		if !tr.family.mayPartition {
			continue
		}
		t.solve(tr.family)
		for i := 0; i < len(tr.versions); i++ {
			v, from := tr.versions[i], tr.versions[i].step
			for t.continues(tr, i) {
				if i++; v.partitioning(nil).get() == nil {
					v = tr.versions[i]
				}
			}
			if to := t.end(tr, i); to != from {
				all = v.appendPartitions(all, from, to)
			}
		}
	}
	return all
}

// continues tells whether the version after a track's ith is in the same epoch.
func (t *Timeline) continues(tr *track, i int) bool {
	return i+1 < len(tr.versions) && tr.versions[i+1].making == altered && tr.versions[i+1].epoch == tr.versions[i].epoch
}

func (v *version) appendPartitions(all []Partition, from, to int) []Partition {
	b := v.partitioning(nil)
	l := b.get()
	if l == nil {
		return all
	}
	each := max(1, l.Subpartitions)
	for place, part := range l.All() {
		for n := 0; n < each && part.Name != ""; n++ {
			p := Partition{
				Schema: v.track.name.Schema, Table: v.track.name.Table, Epoch: v.epoch, ID: int32(max(-1, place*each+n)),
				Name: part.Name, Method: l.Method, Expression: l.Expression, Bound: part.Bound(), NamesFrom: b.origin.from,
				From: from, To: to,
			}
			if l.Subpartitions > 0 {
				p.Subpartition = part.Subpartition(n)
			}
			p.Key = v.partitionKey(p.Name, p.Subpartition, n)
			all = append(all, p)
		}
	}
	return all
}
