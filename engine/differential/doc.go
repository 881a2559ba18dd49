// Package differential holds only tests. They copy our tables' rows into a real
// MySQL, generate queries from a seed, and compare the answers' values and types.
//
//	go test ./engine/differential -queries 10000 -seed 7
package differential
