// Package bigendian reads numbers of any width, which encoding/binary does not.
package bigendian

// Uint reads bytes with the most significant first. Of more than eight, it keeps the last eight.
func Uint(b []byte) (n uint64) {
	for _, x := range b {
		n = n<<8 | uint64(x)
	}
	return n
}
