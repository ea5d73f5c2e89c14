package tcp

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const watchInterval = time.Second

// A watchdog finds a link that is cut while data waits to cross it, when keepalive is idle.
// TCP_USER_TIMEOUT would find it too, but also ends a connection whose peer merely does not read.
// The watchdog asks instead whether the peer's kernel still answers, and runs only while data waits.
type watchdog struct {
	armed, cut atomic.Bool
	mu         sync.Mutex
	fd         int // -1 once stopped
	timer      *time.Timer
	suspected  bool
}

func newWatchdog(fd int) *watchdog {
	// Probes of a full window back off to two minutes apart, unless the kernel (6.15 on) takes this.
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_RTO_MAX_MS, 3000)
	w := &watchdog{fd: fd}
	w.timer = time.AfterFunc(time.Hour, w.look)
	w.timer.Stop()
	return w
}

func (w *watchdog) arm() {
	if !w.armed.Load() && !w.armed.Swap(true) {
		w.timer.Reset(watchInterval)
	}
}

func (w *watchdog) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.armed.Store(false) // first, so that a write that this look misses arms the next
	var info unix.TCPInfo
	if !readTCPInfo(w.fd, &info) || info.State == unix.BPF_TCP_CLOSE {
		return
	}
	// One look could fall between a packet and its answer, so it takes two.
	suspect := unanswered(&info)
	if suspect && w.suspected {
		w.cut.Store(true)
		_ = unix.Shutdown(w.fd, unix.SHUT_RDWR) // wakes whoever polls
		return
	}
	w.suspected = suspect
	if info.Unacked > 0 || info.Notsent_bytes > 0 {
		w.arm()
	}
}

// unanswered reports whether the peer's kernel has been silent for long, although spoken to.
func unanswered(info *unix.TCPInfo) bool {
	silence := min(info.Last_ack_recv, info.Last_data_recv) // in milliseconds
	spokenTo := info.Probes >= 3 || info.Unacked > 0 && info.Last_data_sent <= silence
	return spokenTo && time.Duration(silence)*time.Millisecond >= cutAfter-watchInterval
}

func (w *watchdog) hasCut() bool { return w.cut.Load() }

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fd = -1
	w.timer.Stop()
}
