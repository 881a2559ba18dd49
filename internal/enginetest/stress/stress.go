// Package stress makes tests harder when the variable BINLOGSQL_TEST_STRESS holds a seed: batches get
// a random size, mostly tiny, and the memory limit is one byte, so that everything spills.
package stress

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/binlogsql/binlogsql/internal/vector"
)

const variable = "BINLOGSQL_TEST_STRESS"

// On tells whether the tests are stressed.
func On() bool { return os.Getenv(variable) != "" }

func init() {
	if !On() {
		return
	}
	seed, err := strconv.ParseUint(os.Getenv(variable), 10, 64)
	if err != nil {
		panic(fmt.Sprintf("%s must be a whole number from 0: %v", variable, err))
	}
	// Half of the seeds give fewer than 7 rows, and one in twenty over 1,000.
	const mostRows = 2000
	share := rand.New(rand.NewPCG(seed, 0)).Float64()
	vector.BatchRows = int(math.Round(math.Pow(mostRows, share*share)))
	fmt.Fprintf(os.Stderr, "%s=%d: batches of %d rows\n", variable, seed, vector.BatchRows)
}

// Memory is the limit for a test that asks for so many bytes, where 0 is the default.
func Memory(asked int64) int64 {
	if asked == 0 && On() {
		return 1
	}
	return asked
}
