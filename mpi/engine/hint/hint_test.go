package hint

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCopyPastCacheIsCopy(t *testing.T) {
	random, from := rand.New(rand.NewPCG(1, 1)), make([]byte, 600)
	_, _ = rand.NewChaCha8([32]byte{}).Read(from)
	for range 2000 {
		got := make([]byte, 600)
		want := slices.Clone(got)
		begin, length, source := random.IntN(130), random.IntN(400), from[random.IntN(600):]
		CopyPastCache(got[begin:][:length], source)
		copy(want[begin:][:length], source)
		require.Equal(t, want, got)
	}
}
