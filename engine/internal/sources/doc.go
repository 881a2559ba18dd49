// Package sources has only tests: of queries, exports and followers on each kind of source, beside real servers and a real store.
package sources
