package shm

import (
	"fmt"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Heap is the memory of a host whose ranks are goroutines of this process.
type Heap struct {
	directory []byte

	mu     sync.Mutex
	blocks map[Handle][]byte
	last   Handle
	bells  []int // the writing ends; -1 once a rank has left
}

// NewHeap returns the memory for so many ranks.
func NewHeap(ranks int) *Heap {
	return &Heap{directory: make([]byte, directorySize(ranks)), blocks: map[Handle][]byte{}, bells: make([]int, ranks)}
}

// Join returns one rank's view of the heap.
func (h *Heap) Join(config Config) (*Host, error) {
	var pipe [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(pipe[:]); err != nil {
		return nil, fmt.Errorf("making a pipe: %w (each rank needs two descriptors: see ulimit -n)", err)
	}
	for _, fd := range pipe {
		unix.CloseOnExec(fd)
		_ = unix.SetNonblock(fd, true) // cannot fail on a new pipe
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bells[config.Index] = pipe[1]
	return newHost(&heapMedium{Heap: h, index: config.Index, readEnd: pipe[0]}, h.directory, config), nil
}

type heapMedium struct {
	*Heap
	index, readEnd int
}

func (m *heapMedium) allocate(size int) (Handle, error) {
	block := make([]byte, size)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last++
	m.blocks[m.last] = block
	return m.last, nil
}

func (m *heapMedium) open(h Handle, size int) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.blocks[h] == nil { // a block that was discarded reads as zeros, as in the file
		return make([]byte, size), nil
	}
	return m.blocks[h], nil
}

func (m *heapMedium) close([]byte) {}

func (m *heapMedium) discard(h Handle, _ int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.blocks, h)
}

var stroke = []byte{0}

func (m *heapMedium) ring(_ *card, index int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, _ = unix.Write(m.bells[index], stroke) // a full pipe is ringing already
}

func (m *heapMedium) bell() int { return m.readEnd }

func (m *heapMedium) leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	_ = unix.Close(m.bells[m.index])
	_ = unix.Close(m.readEnd)
	m.bells[m.index] = -1
}
