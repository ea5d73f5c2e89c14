package tcp

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"
)

func TestABufferIsSetOnlyToASizeThatItGetsInFull(t *testing.T) {
	const modest, overAnyLimit = 32 << 10, math.MaxInt32
	assert.Equal(t, map[int]int{unix.SO_SNDBUF: modest}, granted(map[int]int{unix.SO_SNDBUF: modest, unix.SO_RCVBUF: overAnyLimit}))
}
