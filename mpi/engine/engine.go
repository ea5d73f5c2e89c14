// Package engine moves one rank's messages and keeps its communicators. It is plumbing under mpi
// and collectives, and not for users.
//
// Whoever waits makes the progress: a blocked call polls the links itself, then yields, then sleeps
// and leaves them to the watcher, a goroutine that also covers the time the program spends computing.
// One mutex guards everything. Unexported methods expect it held, unless they say otherwise.
package engine

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/tutti-mpi/tutti/mpi/bootstrap"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/registry"
	"github.com/tutti-mpi/tutti/mpi/engine/match"
	"github.com/tutti-mpi/tutti/mpi/engine/shm"
	"github.com/tutti-mpi/tutti/mpi/engine/tcp"
)

// An Engine is one rank of a job.
type Engine struct {
	session bootstrap.Session
	job     bootstrap.Membership // whose Rank counts through all worlds
	options Options
	limits  limits
	pace    pace
	census  census
	world   *Comm

	host       *shm.Host
	neighbours []int // the ranks that share memory with this one, by their index within the host
	endpoint   *tcp.Endpoint

	errands sync.WaitGroup // talk to the launcher without the lock

	mu      sync.Mutex
	stage   stage
	peers   []*peer // by world rank, made on first use; it has room for the members of every communicator
	near    []*peer // linked through memory
	far     []*peer // linked through TCP
	sockets []unix.PollFd
	passes  uint // of progress
	departures

	comms      map[uint64]*Comm
	lastComm   *Comm
	dissolved  graveyard
	agreements map[uint64]*agreement
	unreported map[uint64]error // mismatches that no caller has seen, by communicator

	ops          opTable
	spareLetters []*letter
	spareLists   [][]Request
	boardWaits   match.Queue[Op]
	buffered     int // bytes held for Bsend

	calls    uint64 // begun or woken
	moves    uint64 // of bytes or operations
	pollers  int
	sleepers sleepers
	watcher  watcher
	profile  *profile // nil unless asked for
	worlds
	noted notedWaits
}

type stage int

const (
	running  stage = iota
	closing        // refuses new calls
	finished       // has said goodbye, and still answers
	stopped
)

// New joins the rank to its job. Ranks that are goroutines pass their host's heap, and others nil.
func New(ctx context.Context, session bootstrap.Session, heap *shm.Heap, options Options) (*Engine, error) {
	job, id := session.Membership(), uint64(worldID)
	job.Rank += job.First
	var origin registry.Reply
	if job.First > 0 {
		var err error
		if origin, err = askOrigin(ctx, session); err != nil {
			return nil, err
		}
		id = Mix(spawnedWorldIDs, uint64(job.First))
	}
	e := &Engine{
		session: session, job: job, options: options,
		peers: make([]*peer, job.First+job.Size),
		comms: map[uint64]*Comm{}, agreements: map[uint64]*agreement{}, unreported: map[uint64]error{},
		profile: newProfile(job), hostNumbers: origin.HostNumbers,
	}
	if err := e.joinHost(heap); err != nil {
		return nil, fmt.Errorf("joining the job, %s: %w", e.describe(job.Rank), err)
	}
	everyone := make([]int, job.Size)
	for rank := range everyone {
		everyone[rank] = job.First + rank
	}
	e.world = e.newComm(id, "world", everyone, job.Rank-job.First, 0)
	e.startWatcher()
	session.Observe(observer{e})
	err := e.joinNetwork(ctx)
	if err == nil && job.First > 0 {
		err = e.meetParents(ctx, origin)
	}
	if err != nil {
		e.Stop()
		return nil, fmt.Errorf("joining the job, %s: %w", e.describe(job.Rank), err)
	}
	e.beginProfile()
	return e, nil
}

// World returns the communicator of the ranks that were started with this one.
func (e *Engine) World() *Comm { return e.world }

func (e *Engine) describe(rank int) string {
	if host := e.locate(rank).HostName; host != "" {
		return fmt.Sprintf("rank %d on %s", rank, host)
	}
	return fmt.Sprint("rank ", rank)
}

func (e *Engine) joinHost(heap *shm.Heap) (err error) {
	job, shared := e.job, (heap != nil || e.job.Memory != nil) && e.options.Emulator == nil
	config := shm.Config{NoSingleCopy: e.options.NoSingleCopy}
	onHost := 0
	for i, host := range job.HostOf {
		rank := job.First + i
		if host != job.HostOf[job.Rank-job.First] {
			continue
		}
		onHost++
		if rank == job.Rank {
			config.Index = len(e.neighbours)
		}
		if shared || rank == job.Rank {
			e.neighbours = append(e.neighbours, rank)
		}
	}
	e.pace.init(onHost > job.HostCPUs, e.options.Goroutines)
	e.limits = newLimits(job.Size, len(e.neighbours), e.pace.crowded, e.options)
	if e.options.Emulator != nil {
		config.Index = 0
	}
	config.Ranks, config.RingData = len(e.neighbours), e.limits.ringData
	switch {
	case shared && heap != nil:
		e.host, err = heap.Join(config)
	case shared:
		e.host, err = shm.JoinFile(job.Memory, config)
	default: // a rank can still send to itself
		e.host, err = shm.NewHeap(1).Join(config)
	}
	return err
}

// Session returns the rank's link to its launcher.
func (e *Engine) Session() bootstrap.Session { return e.session }
