package shm

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tutti-mpi/tutti/mpi/engine/frame"
)

func TestABrokenBoardIsFreedWithoutThoseWhoNeverCame(t *testing.T) {
	const members, data = 4, 64 << 10
	fd, err := unix.MemfdCreate("test", unix.MFD_CLOEXEC)
	require.NoError(t, err)
	file := os.NewFile(uintptr(fd), "test")
	defer func() { require.NoError(t, file.Close()) }()
	host, err := JoinFile(file, Config{Ranks: members, RingData: 4096})
	require.NoError(t, err)
	defer host.Close()
	blocks := func() int64 {
		var status unix.Stat_t
		require.NoError(t, unix.Fstat(fd, &status))
		return status.Blocks
	}
	before := blocks()
	handle, err := host.NewBoard(members, data)
	require.NoError(t, err)
	post := func(me int) *Board {
		b, err := host.OpenBoard(handle, []int{0, 1, 2, 3}, me, data)
		require.NoError(t, err)
		payload, _, _ := b.Room(1000)
		payload[999] = 7
		b.Post()
		return b
	}

	first, reader := post(0), post(1)
	first.Break()
	first.Leave(frame.Call{})
	require.EqualValues(t, 7, reader.Payload(reader.Current(0), 1000)[999], "a step that is complete still counts")
	reader.Leave(frame.Call{})
	require.Equal(t, before, blocks())

	late := post(2)
	require.False(t, late.Reached(late.Current(0)))
	late.Break()
	late.Leave(frame.Call{})
	require.Equal(t, before, blocks())
}
