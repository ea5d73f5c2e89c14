// Package emulation makes the loopback connections of a job on one host behave like a slower network.
// It is plumbing under bench, and not for users.
//
// Every rank has an outgoing wire of its own, which all its connections share. A sender works out when
// each piece of data would arrive, stamps it with that time and sends it at once; the receiver holds it
// until then. So delivery does not depend on the sender's being scheduled, and all ranks need one clock.
package emulation

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tutti-mpi/tutti/mpi/engine"
)

// A Shape is how a network behaves. The zero Shape holds nothing back.
type Shape struct {
	Rate  float64       // bits a second that a rank can send, headers included; zero for no limit
	Delay time.Duration // one way
	Burst int           // bytes that an idle rank may send at once, as under a token bucket
}

// A Network is an engine.Emulator whose Shape can change while the job runs. The zero value is ready.
type Network struct {
	shape atomic.Pointer[Shape]
	wires sync.Map // from rank to *wire
}

// Install is the mpi.Option that puts a job on this network.
func (n *Network) Install(options *engine.Options) { options.Emulator = n }

// Set gives the shape of what this process sends from now on.
func (n *Network) Set(shape Shape) { n.shape.Store(&shape) }

// Wrap puts one of a rank's connections on its wire.
func (n *Network) Wrap(rank int, conn engine.Link) engine.EmulatedLink {
	n.shape.CompareAndSwap(nil, &Shape{})
	shared, _ := n.wires.LoadOrStore(rank, &wire{shape: &n.shape})
	return &link{Link: conn, wire: shared.(*wire), now: Now}
}

var started = time.Now()

// Now reads a clock that the processes of a host share, and that does not jump once they have started.
func Now() time.Duration { return time.Duration(started.UnixNano()) + time.Since(started) }
