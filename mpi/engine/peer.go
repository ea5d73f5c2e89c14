package engine

import (
	"fmt"
	"slices"

	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/match"
	"github.com/tutti-mpi/tutti/mpi/engine/pool"
	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// A peer is another rank, or this one, and the link to it.
type peer struct {
	e     *Engine
	rank  int
	index int // within the host, or -1 if it shares no memory with this rank

	out    *shm.Writer
	in     *shm.Reader
	conn   Link
	stream *frame.Stream
	linked bool // either side has begun a link
	choked bool // the socket has no room

	outbox  match.Queue[Op] // frames to send, in order
	streams match.Queue[Op] // accepted sends, whose Data goes when the outbox is empty
	midway  *Op             // whose frame has partly left
	pulls   match.Queue[Op] // matched receives to copy from the peer's memory
	shared  part            // of those, what the peer has been asked to push
	offers  int             // sends that wait for its answer

	eagerLimit int
	credit     int // bytes of eager messages that it will still take
	owed       int // bytes of its eager messages that have been received since it was last told

	arrival arrival

	gone   error // why it will start nothing more
	failed bool
	lost   bool // the link is broken, whether or not the peer is dead
}

func (e *Engine) peer(rank int) *peer {
	if p := e.peers[rank]; p != nil {
		return p
	}
	p := &peer{e: e, rank: rank, index: -1, eagerLimit: e.limits.farEager, credit: e.limits.window}
	if index, ok := slices.BinarySearch(e.neighbours, rank); ok {
		p.index, p.eagerLimit = index, e.limits.nearEager
	}
	e.peers[rank] = p
	return p
}

func (p *peer) isNear() bool { return p.index >= 0 }

// link notes that there is a link from now on. Every linked peer is told when this rank finishes.
func (p *peer) link() {
	if p.linked {
		return
	}
	p.linked = true
	if p.isNear() {
		p.e.near = append(p.e.near, p)
	}
	if p.e.stage == finished {
		p.bidFarewell()
	}
}

// dial opens the way to the peer, and reports whether it can be written to yet.
func (p *peer) dial() bool {
	if p.out != nil || p.stream != nil {
		return true
	}
	if !p.isNear() {
		p.e.endpoint.Connect(p.rank)
		return false
	}
	var err error
	if p.out, err = p.e.host.Dial(p.index); err != nil {
		p.lose(err)
	}
	return err == nil
}

// tell sends a control frame, in its turn. A rank that has finished makes no new link, since the
// other may be gone before it answers.
func (p *peer) tell(kind frame.Kind, h frame.Header, body []byte) {
	if p.failed || !p.linked && p.e.stage == finished {
		return
	}
	h.Set(kind, len(body))
	if p.writeAtOnce(&h, body) {
		return
	}
	op := p.e.newOp(nil, verbControl)
	op.peer, op.header, op.detached = p, h, true
	op.staging = pool.Get(len(body))
	op.buf = op.staging.Bytes
	copy(op.buf, body)
	p.post(op)
}

// writeAtOnce sends a frame if its ring has room and nothing is ahead of it.
func (p *peer) writeAtOnce(h *frame.Header, body []byte) bool {
	return p.out != nil && p.outbox.Empty() && !p.lost && p.out.Write(h, body)
}

// post queues an operation's frame, and sends what the link will take.
func (p *peer) post(op *Op) {
	op.enqueue(&p.outbox, queued)
	p.link()
	p.flush()
}

func (p *peer) hasOutput() bool { return !p.outbox.Empty() || !p.streams.Empty() || p.choked }

// flush sends what the link will take, and reports whether that was anything.
func (p *peer) flush() (moved bool) {
	if p.lost || !p.dial() {
		return false
	}
	for !p.lost {
		op := p.midway
		if op == nil {
			op = p.outbox.First()
		}
		if op == nil {
			op = p.streams.First()
		}
		if op == nil || !p.writeNext(op) {
			break
		}
		moved = true
	}
	if p.conn != nil && !p.lost {
		flushed, err := p.conn.Flush()
		p.check(err)
		p.setChoked(!flushed || !p.outbox.Empty() || !p.streams.Empty())
	}
	return moved
}

// writeNext tries to send an operation's next frame.
func (p *peer) writeNext(op *Op) bool {
	body := op.buf
	switch {
	case op.state == streaming:
		body = op.buf[op.moved:]
		body = body[:min(len(body), p.pieceLimit())]
		op.header.Set(frame.Data, len(body))
	case op.header.Kind() == frame.Offer:
		body = op.offer.Bytes()
	}
	if !p.write(op, body) {
		return false
	}
	p.e.moves++
	switch {
	case op.state == streaming:
		if op.moved += len(body); op.moved == len(op.buf) {
			op.finish(nil)
		}
	case op.header.Kind() == frame.Offer:
		op.dequeue()
		op.state = offered
		p.offers++
		p.e.profile.sent(p.rank, &op.header, len(op.buf))
		if op.err != nil {
			op.cancel(op.err)
		}
	default:
		if op.verb != verbControl {
			p.e.profile.sent(p.rank, &op.header, len(op.buf))
		}
		op.finish(nil)
	}
	return true
}

func (p *peer) write(op *Op, body []byte) bool {
	if p.out != nil {
		return p.out.Write(&op.header, body)
	}
	written, err := p.stream.Write(&op.header, body)
	p.midway = nil
	if p.stream.Midway() {
		p.midway = op
	}
	p.check(err)
	return written
}

func (p *peer) pieceLimit() int {
	if p.isNear() {
		return p.e.host.MaxBody() / 2 // small enough that the reader works while the writer does
	}
	return p.e.limits.farPiece
}

// unqueue ends a send of which nothing has left.
func (p *peer) unqueue(op *Op, cause error) {
	if op.header.Kind() == frame.Eager {
		p.credit += len(op.buf) + letterCost
	}
	op.finish(cause)
}

// repay notes that an eager message no longer takes memory here.
func (p *peer) repay(length int) {
	if p.owed += length + letterCost; p.owed >= p.e.limits.window/4 {
		owed := p.owed
		p.owed = 0
		p.tell(frame.Credit, frame.Header{Call: uint64(owed)}, nil)
	}
}

func (p *peer) check(err error) {
	if err != nil {
		p.lose(err)
	}
}

func (p *peer) malformed(h *frame.Header) error {
	return fmt.Errorf("a frame of kind %d and length %d makes no sense here", h.Kind(), h.Length())
}
