package collectives

import (
	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// blocks is a buffer with one block of bytes for each member of a team.
type blocks struct {
	data           []byte
	stride, length int      // if all are alike; with no stride, they are one and the same
	extents        []extent // otherwise
}

type extent struct{ begin, end int }

func oneBlock(data []byte) blocks { return blocks{data: data, length: len(data)} }

func evenBlocks(data []byte, length int) blocks {
	return blocks{data: data, stride: length, length: length}
}

// packedBlocks lays count blocks of the given lengths end to end. The caller sets the data.
func packedBlocks(t *engine.Turn, count int, length func(member int) int) (b blocks, total int) {
	b.extents = layout.Elements[extent](t.Scratch(16 * count))
	for member := range b.extents {
		b.extents[member].begin = total
		total += length(member)
		b.extents[member].end = total
	}
	return b, total
}

func (b *blocks) at(member int) []byte {
	if b.extents != nil {
		return b.data[b.extents[member].begin:b.extents[member].end]
	}
	return b.data[member*b.stride:][:b.length]
}

// blocksOf returns the blocks of a buffer that has passed its checks.
func (k *call) blocksOf(t *engine.Turn, buf *buffer) blocks {
	if buf.counts == nil {
		return evenBlocks(buf.data, len(buf.data)/k.size)
	}
	size := k.Type.Size
	b, _ := packedBlocks(t, k.size, func(rank int) int { return buf.counts[rank] * size })
	for rank, offset := range buf.offsets {
		b.extents[rank] = extent{offset * size, (offset + buf.counts[rank]) * size}
	}
	b.data = buf.data
	return b
}

// clip returns the part of data, perhaps empty, that lies within length bytes of offset.
func clip(data []byte, offset, length int) []byte {
	return data[min(offset, len(data)):min(offset+length, len(data))]
}

// stretch returns a member's even share of some bytes, in whole units.
func stretch(bytes, unit, member, members int) extent {
	units := bytes / unit
	return extent{units * member / members * unit, units * (member + 1) / members * unit}
}

func (e extent) of(data []byte) []byte { return data[e.begin:e.end] }

// place copies, unless the bytes are in place already. From 1 MiB on, one copy would go past the cache,
// and take twice as long.
func place(to, from []byte) {
	const piece = 256 << 10
	for offset := 0; offset < len(from) && !layout.Same(to, from); offset += piece {
		copy(to[offset:], clip(from, offset, piece))
	}
}

func (b *blocks) longest() int {
	length := b.length
	for _, e := range b.extents {
		length = max(length, e.end-e.begin)
	}
	return length
}

// hostBlocks returns room for the blocks of all ranks in the order of their hosts, with one block for
// each host. That is the buffer itself if its blocks lie so already.
func hostBlocks(t *engine.Turn, byRank *blocks) (byHost blocks, staged bool) {
	p := t.Placement()
	byHost, total := packedBlocks(t, len(p.Hosts), func(host int) (bytes int) {
		for _, rank := range p.Hosts[host] {
			bytes += len(byRank.at(rank))
		}
		return bytes
	})
	if byHost.data = byRank.data; p.Consecutive && byRank.extents == nil {
		return byHost, false
	}
	byHost.data = t.Scratch(total)
	return byHost, true
}

// inHostOrder pairs each rank's block with its place in what hostBlocks has staged.
func inHostOrder(t *engine.Turn, byRank *blocks, staged []byte, pair func(block, staged []byte)) {
	for _, ranks := range t.Placement().Hosts {
		for _, rank := range ranks {
			block := byRank.at(rank)
			pair(block, staged[:len(block)])
			staged = staged[len(block):]
		}
	}
}
