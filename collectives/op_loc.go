package collectives

// A Loc is a value and where it was found, such as a rank or a global index.
type Loc[T Real] struct {
	Value T
	Index int
}

// MinLoc is the Op that keeps the smallest value with its index.
// A NaN wins, and a tie goes to the lowest index.
func MinLoc[T Real](dst, a, b []Loc[T]) {
	for i := range dst {
		dst[i] = winner(a[i], b[i], a[i].Value < b[i].Value)
	}
}

// MaxLoc is the Op that keeps the largest value with its index.
// A NaN wins, and a tie goes to the lowest index.
func MaxLoc[T Real](dst, a, b []Loc[T]) {
	for i := range dst {
		dst[i] = winner(a[i], b[i], a[i].Value > b[i].Value)
	}
}

func winner[T Real](a, b Loc[T], aBetter bool) Loc[T] {
	if a.Value == b.Value || isNaN(a.Value) && isNaN(b.Value) {
		aBetter = a.Index <= b.Index
	} else if isNaN(a.Value) {
		aBetter = true
	}
	if aBetter {
		return a
	}
	return b
}
