package shm

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARankThatDiesWhileDiallingHidesNoOtherRing(t *testing.T) {
	heap, hosts := NewHeap(3), make([]*Host, 3)
	for index := range hosts {
		var err error
		hosts[index], err = heap.Join(Config{Index: index, Ranks: 3, RingData: 4096})
		require.NoError(t, err)
		defer hosts[index].Close()
	}
	_, err := hosts[0].Dial(2)
	require.NoError(t, err)
	hosts[0].cards[2].announced.Store(0) // it never got that far
	_, err = hosts[1].Dial(2)
	require.NoError(t, err)

	var accepted []int
	for hosts[2].Dialled() {
		from, _, err := hosts[2].Accept()
		require.NoError(t, err)
		accepted = append(accepted, from)
	}
	require.Contains(t, accepted, 1)
}
