// Package mailbox is a queue whose writers never wait, so that no stopped rank, full pipe or slow
// host can hold up the part of the launcher that has to notice it. Its users bound what they put in.
package mailbox

import (
	"iter"
	"sync"
)

// A Box has any number of writers and one reader.
type Box[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []T
	closed  bool
}

// New returns an empty box.
func New[T any]() *Box[T] {
	b := &Box[T]{}
	b.changed.L = &b.mu
	return b
}

// Put adds an item, or drops it if the box is closed.
func (b *Box[T]) Put(item T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.items = append(b.items, item)
		b.changed.Signal()
	}
}

// Close lets the reader finish once it has seen what is there.
func (b *Box[T]) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Signal()
}

// Take waits for the oldest item. It returns false when the box is closed and empty.
func (b *Box[T]) Take() (item T, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.items) == 0 {
		if b.closed {
			return item, false
		}
		b.changed.Wait()
	}
	item, b.items[0] = b.items[0], item
	b.items = b.items[1:]
	return item, true
}

// All takes items until the box is closed and empty.
func (b *Box[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for item, ok := b.Take(); ok && yield(item); item, ok = b.Take() {
		}
	}
}
