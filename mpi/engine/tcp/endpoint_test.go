package tcp

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEitherRankMayDial(t *testing.T) {
	inBothModes(t, func(t *testing.T, plaintext bool) {
		for dialler := range 2 {
			ranks := startJob(t, 2, plaintext)
			a, b := join(t, ranks[dialler], ranks[1-dialler])
			ranks[0].Connect(1)
			ranks[1].Connect(0)
			transfer(t, a, b, randomBytes(5<<20))
			transfer(t, b, a, randomBytes(1))
		}
	})
}

func TestAllDialAtOnceAndEachPairGetsOneStream(t *testing.T) {
	inBothModes(t, func(t *testing.T, plaintext bool) {
		const size = 12
		ranks := startJob(t, size, plaintext)
		for i := range size {
			for j := range i {
				ranks[i].Connect(j)
				ranks[j].Connect(i)
				ranks[i].Connect(j)
			}
		}
		var conns [size][size]*Conn
		for i, r := range ranks {
			for range size - 1 {
				o := r.next(t)
				require.NoError(t, o.err)
				require.Nil(t, conns[i][o.peer])
				conns[i][o.peer] = o.conn
			}
		}
		for i := range size {
			for j := range i {
				transfer(t, conns[i][j], conns[j][i], []byte{byte(i), byte(j)})
			}
		}
	})
}
