package engine

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/tutti-mpi/tutti/mpi/engine/layout"
	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// A Board is a turn's use of the shm.Board that the communicator's members on this host share. Seats
// number those members. Its steps take the lock only when they have to wait long.
type Board Turn

// boardWait is what the communicator's one operation in state onBoard waits for.
type boardWait struct {
	mark       shm.Mark
	hopeless   bool // only for the reason why the board is broken
	subscribed bool
}

// Board returns the board, or nil if the members on this host have none. They must all ask for it.
func (t *Turn) Board() *Board {
	c := t.c
	if !c.boardKnown {
		t.openBoard()
	}
	if c.board == nil {
		return nil
	}
	c.board.Begin(t.call)
	return (*Board)(t)
}

// WholeBoard returns the board if every member has a seat at it, whose number is then the member's rank.
func (t *Turn) WholeBoard() *Board {
	c := t.c
	if !c.boardWhole && (c.boardKnown || c.FirstGroup() > 0 || len(t.Placement().Hosts) > 1 || !t.openBoard()) {
		return nil
	}
	c.board.Begin(t.call)
	return (*Board)(t)
}

// openBoard waits for the first collective, so that a communicator that has none costs no memory. It reports
// whether the board is whole.
func (t *Turn) openBoard() (whole bool) {
	c, e, place := t.c, t.c.e, t.Placement()
	if c.boardKnown = true; len(place.Here) == 1 || len(e.neighbours) == 1 {
		return false
	}
	message := t.Scratch(8)
	handle := &layout.Elements[shm.Handle](message)[0]
	var err error
	leads := c.me == place.Here[0]
	if leads {
		*handle, err = e.host.NewBoard(len(place.Here), e.limits.boardData)
		t.Fail(err)
	} else {
		t.Recv(message, place.Here[0])
	}
	if !t.OK() {
		return false
	}
	indices := make([]int, len(place.Here))
	for seat, member := range place.Here {
		indices[seat], _ = slices.BinarySearch(e.neighbours, c.members[member])
	}
	c.board, err = e.host.OpenBoard(*handle, indices, place.SeatOf[c.me], e.limits.boardData)
	t.Fail(err)
	for i := 1; leads && i < len(place.Here); i++ {
		t.Send(message, place.Here[i])
	}
	t.Wait()
	c.boardWhole = c.board != nil && len(place.Hosts) == 1 && c.FirstGroup() == 0
	return c.boardWhole
}

// MaxPayload returns how many bytes one step can post.
func (b *Board) MaxPayload() int { return b.c.board.MaxPayload() }

// Room begins a step, and returns where its payload goes. Post must follow.
func (b *Board) Room(length int) ([]byte, bool) {
	for b.err == nil {
		payload, mark, ok := b.c.board.Room(length)
		if ok {
			return payload, true
		}
		b.await(mark)
	}
	return nil, false
}

// Fill copies into a part of the room, which must be long enough.
func (b *Board) Fill(room, from []byte) { b.c.board.Fill(room, from) }

// Post publishes the step.
func (b *Board) Post() { b.c.board.Post() }

// Give is a whole step that posts a copy of payload, which may be empty.
func (b *Board) Give(payload []byte) bool {
	if b.err == nil && b.c.board.GiveAtOnce(payload) {
		return true
	}
	room, ok := b.Room(len(payload))
	if ok {
		b.Fill(room, payload)
		b.Post()
	}
	return ok
}

// Read waits for a seat's note of the current step. Its payload is good until the next Post.
func (b *Board) Read(seat, length int) ([]byte, bool) {
	board := b.c.board
	if payload, ok := board.ReadAtOnce(seat, length, b.c.e.pace.quickLooks); ok && b.err == nil && b.c.e.profile == nil {
		return payload, true
	}
	mark := board.Current(seat)
	if b.err != nil || !b.await(mark) {
		return nil, false
	}
	if b.c.e.profile != nil {
		b.count(seat, length)
	}
	return board.Payload(mark, length), true
}

func (b *Board) worldRank(seat int) int { return b.c.members[b.c.placement.Here[seat]] }

// count notes bytes that a seat has given this rank.
func (b *Board) count(seat, bytes int) {
	b.c.e.mu.Lock()
	defer b.c.e.mu.Unlock()
	b.c.e.profile.took(b.worldRank(seat), bytes)
}

// boardYields is how often a rank yields for a note before it starts to mind its links as well.
const boardYields = 4

// awaitBriefly needs no lock, and is all of most waits.
func (b *Board) awaitBriefly(mark shm.Mark) {
	board, pace := b.c.board, &b.c.e.pace
	for yields := 0; !board.Reached(mark); yields++ {
		if (!pace.crowded || !pace.goroutines && !board.NeededHere(mark)) && board.Await(mark, spinLooks) {
			return
		}
		if yields == boardYields || !pace.yieldBriefly() {
			return
		}
	}
}

func (b *Board) await(mark shm.Mark) bool {
	board := b.c.board
	if b.c.e.profile == nil { // or else the wait is to be counted
		b.awaitBriefly(mark)
	}
	if !board.Reached(mark) {
		b.block(mark, false)
	}
	if b.err == nil && !board.Agrees(mark) {
		(*Turn)(b).Fail(b.c.boardMismatch(board.Disagreement(mark)))
	}
	return b.err == nil
}

func (b *Board) block(mark shm.Mark, hopeless bool) {
	t, c, e := (*Turn)(b), b.c, b.c.e
	e.mu.Lock()
	defer e.mu.Unlock()
	op := c.collectiveOp(b.call, unstarted)
	op.peer, b.mark, b.hopeless = e.peer(b.worldRank(mark.Member)), mark, hopeless
	request := op.request()
	op.enqueue(&e.boardWaits, onBoard)
	e.pollBoards()
	if err := c.broken(); err != nil {
		op.cancel(err)
	} else if op.peer.gone != nil {
		op.cancel(op.peer.gone)
	}
	_, err := request.await(b.ctx)
	if b.subscribed {
		b.subscribed = false
		c.board.Unsubscribe()
	}
	t.fail(err)
}

// subscribe readies a board wait for sleep.
func (t *Turn) subscribe() {
	if !t.subscribed {
		t.subscribed = true
		t.c.board.Subscribe(t.mark.Member)
		t.c.e.pollBoards()
	}
}

func (e *Engine) pollBoards() {
	for op := range e.boardWaits.All() {
		if t := &op.comm.turn; !t.hopeless && op.comm.board.Reached(t.mark) {
			op.finish(nil)
		}
	}
}

// SingleCopy reports whether Copy works between all seats. They must all ask, between two steps.
func (b *Board) SingleCopy() bool {
	c := b.c
	if c.singleCopy != nil {
		return *c.singleCopy
	}
	seats, verdict := len(c.placement.Here), []byte{1}
	b.Give(nil)
	for seat := range seats {
		if _, ok := b.Read(seat, 0); ok && !c.board.Reaches(seat) {
			verdict[0] = 0
		}
	}
	b.Give(verdict)
	all := true
	for seat := range seats {
		theirs, ok := b.Read(seat, 1)
		all = all && ok && theirs[0] == 1
	}
	c.singleCopy = &all
	return all
}

// Expose returns the address by which other seats can Copy a buffer. The seat must not End its turn
// before it has read, from each that does, a note posted after the copy.
func (b *Board) Expose(buffer []byte) uintptr { return b.c.e.host.Expose(buffer) }

// Copy moves bytes between local and an address that a seat has exposed.
func (b *Board) Copy(seat int, local []byte, remote uintptr, direction shm.Direction) bool {
	if b.err != nil || len(local) == 0 {
		return b.err == nil
	}
	switch err := b.c.board.Copy(seat, local, remote, direction); {
	case errors.Is(err, shm.ErrBroken) || errors.Is(err, syscall.ESRCH):
		b.block(b.c.board.Current(seat), true)
	case err != nil:
		(*Turn)(b).Fail(fmt.Errorf("copying %d bytes with %s: %w", len(local), b.c.e.describe(b.worldRank(seat)), err))
	case b.c.e.profile != nil && direction == shm.Pull:
		b.count(seat, len(local))
	case b.c.e.profile != nil:
		b.c.e.mu.Lock()
		b.c.e.profile.BytesTo[b.worldRank(seat)] += int64(len(local))
		b.c.e.mu.Unlock()
	}
	return b.err == nil
}

// leaveBoardBroken returns once no other rank can touch the buffers of a collective that has failed.
func (t *Turn) leaveBoardBroken() {
	c, e := t.c, t.c.e
	if c.board == nil {
		return
	}
	c.board.Break()
	for seat, member := range c.placement.Here {
		for c.board.Copying(seat) && !e.peer(c.members[member]).failed {
			e.pause()
		}
	}
}

// pause lets go of the lock for a moment, in a wait that is too rare to be worth a wake-up.
func (e *Engine) pause() {
	e.mu.Unlock()
	time.Sleep(100 * time.Microsecond)
	e.mu.Lock()
}

func (c *Comm) leaveBoard() {
	if c.board == nil {
		return
	}
	if c.broken() != nil {
		c.board.Break()
	}
	if d, found := c.board.Leave(c.lastCall()); found {
		c.e.unreported[c.id] = c.Explain("a collective", c.boardMismatch(d))
	}
	c.board, c.boardWhole = nil, false
}
