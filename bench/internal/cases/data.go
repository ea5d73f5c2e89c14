package cases

// word is element i of a rank's data. The words look random, so that a link cannot compress them,
// and their sums wrap round exactly, so that a reduction can be checked.
func word(rank, i int) uint64 {
	x := (uint64(rank)<<40 + uint64(i) + 1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>31) * 0xbf58476d1ce4e5b9
	return x ^ x>>29
}

func tabulate(n int, f func(i int) uint64) []uint64 {
	words := make([]uint64, n)
	for i := range words {
		words[i] = f(i)
	}
	return words
}

// data returns the first n words of this rank.
func (s Setup) data(n int) []uint64 { return tabulate(n, wordsOf(s.Rank, 0)) }

// wordsOf gives a rank's words from the first on.
func wordsOf(rank, first int) func(int) uint64 {
	return func(i int) uint64 { return word(rank, first+i) }
}

// sumsOf gives the sums over the lowest ranks, from the first word on.
func sumsOf(ranks, first int) func(int) uint64 {
	return func(i int) (sum uint64) {
		for rank := range ranks {
			sum += word(rank, first+i)
		}
		return sum
	}
}

// blocksOf gives a block of every rank's words, each from the first on.
func blocksOf(block, first int) func(int) uint64 {
	return func(i int) uint64 { return word(i/block, first+i%block) }
}

// into returns a Got for a buffer.
func into(buf []uint64) func() []uint64 { return func() []uint64 { return buf } }

// atRoot returns a buffer that only rank 0 has.
func (s Setup) atRoot(n int) []uint64 {
	if s.Rank != 0 {
		return nil
	}
	return make([]uint64, n)
}

// fromOthers is the words of one block from every other rank.
func (s Setup) fromOthers() int { return s.Words * max(s.Size-1, 1) }
