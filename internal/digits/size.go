package digits

import "fmt"

// Size words a number of bytes, as in 1.5 GB.
func Size(bytes int64) string {
	size, unit := float64(bytes), -1
	for ; size >= 1000; size /= 1000 {
		unit++
	}
	if unit < 0 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGTPE"[unit])
}
