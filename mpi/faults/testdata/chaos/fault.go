package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var (
	kind    = flag.String("fault", "kill", "kill, stop, reset (a connection), cut (which the test does) or cancel")
	victim  = flag.Int("victim", -1, "the rank that meets the fault")
	atCall  = flag.Int("call", 0, "the call from whose start the delay counts")
	delay   = flag.Duration("delay", 0, "how much later the fault comes")
	another = flag.Int("another", -1, "a rank that is killed the same delay after its first error")
)

const beforeJoining = -1

// A fault is timed from within its victim, so that it falls among the calls however slow the machine is.
type fault struct {
	rank   int
	once   sync.Once
	doomed bool

	mu     sync.Mutex
	cancel context.CancelFunc
}

func newFault(rank int) *fault { return &fault{rank: rank, cancel: func() {}} }

func (f *fault) reach(call int) {
	if f.rank == *victim && call == *atCall {
		f.start(*kind)
	}
}

func (f *fault) recovering() {
	if f.rank == *another {
		f.start("kill")
	}
}

func (f *fault) start(kind string) {
	f.once.Do(func() {
		f.doomed = kind != "reset" && kind != "cancel"
		started := make(chan struct{})
		go func() {
			close(started)
			pause := unix.NsecToTimeval(delay.Nanoseconds())
			_, _ = unix.Select(0, nil, nil, nil, &pause) // finer than time.Sleep
			f.strike(kind)
		}()
		<-started
	})
}

// await keeps a rank that has outrun its fault from exiting.
func (f *fault) await() {
	if f.doomed {
		time.Sleep(time.Hour)
	}
}

func (f *fault) cancellable(ctx context.Context) context.Context {
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx, f.cancel = context.WithCancel(ctx)
	return ctx
}

func (f *fault) strike(kind string) {
	switch kind {
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "stop":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	case "reset":
		resetOneConnection()
	case "cut":
		fmt.Println("cut now")
	case "cancel":
		f.mu.Lock()
		defer f.mu.Unlock()
		f.cancel()
	}
}

// resetOneConnection breaks one of this process's own TCP connections, if it has any.
func resetOneConnection() {
	const descriptors = 64
	for _, fd := range rand.New(rand.NewPCG(*seed, 1)).Perm(descriptors) {
		switch peer, _ := unix.Getpeername(fd); peer.(type) {
		case *unix.SockaddrInet4, *unix.SockaddrInet6:
			_ = unix.Shutdown(fd, unix.SHUT_RDWR)
			return
		}
	}
}
