package shm

import "sync/atomic"

// A Share is a part of an offered message that its receiver asks the sender to push, while it
// pulls the rest itself. Two CPUs then copy at once.
type Share struct {
	ID             uint64 // of the offer
	Offset, Length int
	To             uintptr
}

// help is where a ring's reader posts one Share at a time. Whoever takes it first does the copy, so
// a sender that is busy elsewhere holds nobody up.
type help struct {
	state atomic.Uint32
	share Share
}

const (
	helpUndone = iota
	helpWanted
	helpTaken
	helpDone
)

// AskForHelp posts a share. The reader must then call Helped until the share is settled.
func (r *Reader) AskForHelp(share Share) {
	r.help.share = share
	r.help.state.Store(helpWanted)
}

// Helped takes the share back if the writer has not taken it. Otherwise it is settled once the
// writer has tried, and done if the writer has copied it.
func (r *Reader) Helped() (settled, done bool) {
	state := r.help.state.Load()
	if state == helpWanted {
		return r.help.state.CompareAndSwap(helpWanted, helpUndone), false
	}
	return state != helpTaken, state == helpDone
}

// TakeShare takes the share that the reader has posted, if any. The writer must then call SettleShare.
func (w *Writer) TakeShare() (Share, bool) {
	if w.help.state.Load() != helpWanted || !w.help.state.CompareAndSwap(helpWanted, helpTaken) {
		return Share{}, false
	}
	return w.help.share, true
}

// SettleShare tells the reader whether the share has been copied.
func (w *Writer) SettleShare(done bool) {
	if done {
		w.help.state.Store(helpDone)
	} else {
		w.help.state.Store(helpUndone)
	}
	w.host.Wake(w.other)
}
