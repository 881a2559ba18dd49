// Package differential holds only tests. They copy our tables' rows into a real
// MySQL, generate queries from a fresh seed, send each to both servers, and
// compare the answers' values and types.
//
//	go test ./engine/internal/differential -queries 10000
//	go test ./engine/internal/differential -run Generated -seed 7 -query 2389
package differential
