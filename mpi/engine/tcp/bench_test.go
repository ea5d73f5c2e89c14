package tcp

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// spinWrite and spinRead never sleep, as the engine does not when it has a core to itself.
func spinWrite(c *Conn, head, body []byte) error {
	for done := false; !done || len(head)+len(body) > 0; {
		n, err := c.Write(head, body)
		if err != nil {
			return err
		}
		fromHead := min(n, len(head))
		head, body = head[fromHead:], body[n-fromHead:]
		if done, err = c.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func spinRead(c *Conn, p []byte) error {
	for len(p) > 0 {
		n, err := c.Read(p)
		if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}

const benchHead = 32

// pingPong reports half the time of a round trip of a head and size bytes.
func pingPong(b *testing.B, near, far *Conn, size int) {
	echoed := make(chan error)
	go func() {
		var err error
		message := make([]byte, benchHead+size)
		for i := 0; i < b.N && err == nil; i++ {
			if err = spinRead(far, message); err == nil {
				err = spinWrite(far, message[:benchHead], message[benchHead:])
			}
		}
		echoed <- err
	}()
	message := randomBytes(benchHead + size)
	b.SetBytes(2 * int64(size))
	b.ResetTimer()
	for range b.N {
		if err := spinWrite(near, message[:benchHead], message[benchHead:]); err != nil {
			b.Fatal(err)
		}
		if err := spinRead(near, message); err != nil {
			b.Fatal(err)
		}
	}
	require.NoError(b, <-echoed)
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/2e3/float64(b.N), "µs/way")
}

func benchmarkSizes(b *testing.B, pair func(t testing.TB, plaintext bool) (a, b *Conn)) {
	for _, plaintext := range []bool{true, false} {
		for _, size := range []int{8, 1 << 10, 8 << 10, 64 << 10, 1 << 20, 16 << 20} {
			b.Run(fmt.Sprintf("%s/%d", modeName(plaintext), size), func(b *testing.B) {
				near, far := pair(b, plaintext)
				pingPong(b, near, far, size)
			})
		}
	}
}

func BenchmarkLoopback(b *testing.B) { benchmarkSizes(b, connectedPair) }

func BenchmarkHandshake(b *testing.B) {
	for _, plaintext := range []bool{true, false} {
		b.Run(modeName(plaintext), func(b *testing.B) {
			const size = 32
			for b.Loop() {
				ranks := startJob(b, size, plaintext)
				for i, r := range ranks {
					for j := range size - 1 {
						r.Connect((i + j + 1) % size)
					}
				}
				for _, r := range ranks {
					for range size - 1 {
						o := r.next(b)
						require.NoError(b, o.err)
						require.NoError(b, o.conn.Close())
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size*(size-1)/2), "µs/pair")
		})
	}
}
