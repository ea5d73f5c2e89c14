package topology

import (
	"math"
	"slices"

	"github.com/tutti-mpi/tutti/mpi/engine"
)

const maxRanks = math.MaxInt32

// Dims returns a copy of dims with its zeros filled, largest first, so that the product is ranks.
// The new factors have the least difference between largest and smallest; of several such, the
// one with the larger smallest factor wins, then the next. So 72 is 9×8, and 432 is 9×8×6.
func Dims(ranks int, dims []int) ([]int, error) {
	if ranks < 1 || ranks > maxRanks {
		return nil, engine.Invalid("topology.Dims: ranks is %d; it must be from 1 to %d", ranks, maxRanks)
	}
	rest := ranks
	var free []int
	for d, size := range dims {
		switch {
		case size < 0:
			return nil, engine.Invalid("topology.Dims: dims[%d] is %d; give a size, or 0 to have one chosen", d, size)
		case size == 0:
			free = append(free, d)
		case rest%size != 0:
			return nil, engine.Invalid("topology.Dims: the sizes in %v do not divide %d ranks; change one, or make it 0", dims, ranks)
		default:
			rest /= size
		}
	}
	if len(free) == 0 && rest != 1 {
		return nil, engine.Invalid("topology.Dims: a grid of %v holds %d ranks, not %d; change a size, or make it 0", dims, ranks/rest, ranks)
	}
	filled := slices.Clone(dims)
	for i, factor := range evenFactors(rest, len(free)) {
		filled[free[len(free)-1-i]] = factor
	}
	return filled, nil
}

// evenFactors returns the count most even factors of n, in rising order. It tries larger
// factors first, so the first set that it finds with a given spread is the one that wins the tie.
func evenFactors(n, count int) (best []int) {
	candidates := divisors(n)
	slices.Reverse(candidates)
	factors, spread := make([]int, count), n

	var search func(at, rest, least int)
	search = func(at, rest, least int) {
		if at == count-1 {
			if factors[at] = rest; rest-factors[0] < spread {
				best, spread = slices.Clone(factors), rest-factors[0]
			}
			return
		}
		for _, factor := range candidates {
			if factor < least {
				return
			}
			if rest%factor != 0 || power(factor, count-at) > rest {
				continue
			}
			factors[at] = factor
			if largestUseful := factors[0] + spread - 1; power(largestUseful, count-at-1) >= rest/factor {
				search(at+1, rest/factor, factor)
			}
		}
	}
	if count > 0 {
		search(0, n, 1)
	}
	return best
}

// power returns baseᵉ, or something above maxRanks if that is.
func power(base, e int) int {
	product := 1
	for ; e > 0 && base > 1 && product <= maxRanks; e-- {
		product *= base
	}
	return product
}

// divisors returns those of n in rising order.
func divisors(n int) []int {
	var all []int
	for d := 1; d*d <= n; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
