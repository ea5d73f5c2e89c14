package layout

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTypesMatchByLayout(t *testing.T) {
	type celsius float64
	type point struct{ X, Y float64 }
	type sample struct {
		ID     int32
		Weight float64
	}
	type twin struct {
		N int32
		V celsius
	}
	type swapped struct {
		Weight float64
		ID     int32
	}
	for name, c := range map[string]struct {
		sent, buffer *Type
		bytes        int
		want         bool
	}{
		"named":               {Of[celsius](), Of[float64](), 8, true},
		"int":                 {Of[int](), Of[int64](), 8, true},
		"struct":              {Of[sample](), Of[twin](), 16, true},
		"run":                 {Of[float64](), Of[point](), 32, true},
		"empty":               {Of[byte](), Of[sample](), 0, true},
		"part of an element":  {Of[float64](), Of[point](), 24, false},
		"same size":           {Of[float64](), Of[int64](), 8, false},
		"sign":                {Of[int32](), Of[uint32](), 4, false},
		"order":               {Of[sample](), Of[swapped](), 16, false},
		"complex":             {Of[complex128](), Of[point](), 16, false},
		"value":               {EncodedType, Of[byte](), 8, false},
		"empty, into a value": {Of[byte](), EncodedType, 0, false},
		"no size":             {Of[byte](), Of[struct{}](), 1, false},
	} {
		assert.Equal(t, c.want, c.buffer.Accepts(c.sent.Code, c.bytes), name)
	}
}

func TestATypeWithAPointerNamesIt(t *testing.T) {
	type record struct {
		Inner [2]struct{ Name string }
	}
	require.ErrorContains(t, Of[record]().Err, "record.Inner[i].Name is a string")
	require.ErrorContains(t, Of[*int]().Err, "SendValue")
}

func TestViewsPickWhatTheirIndicesSay(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		dims := 1 + random.IntN(MaxDims)
		shape, strides, reach := make([]int, dims), make([]int, dims), 1
		for _, d := range random.Perm(dims) {
			shape[d], strides[d] = 1+random.IntN(4), reach+random.IntN(2)
			reach += (shape[d] - 1) * strides[d]
		}
		want := []int32{0}
		for d := range dims {
			var next []int32
			for _, base := range want {
				for i := range shape[d] {
					next = append(next, base+int32(i*strides[d]))
				}
			}
			want = next
		}
		data := make([]int32, reach)
		for i := range data {
			data[i] = int32(i)
		}
		view, err := NewView(Bytes(data), len(data), shape, strides)
		require.NoError(t, err)
		if plain, ok := view.Plain(); ok {
			require.Equal(t, want, Elements[int32](plain))
			continue
		}
		packed := make([]int32, view.Size()/4)
		view.Pack(Bytes(packed))
		require.Equal(t, want, packed)

		some := random.IntN(len(want) + 1)
		expected := slices.Clone(data)
		for _, index := range want[:some] {
			expected[index] = -1
		}
		view.Unpack(Bytes(slices.Repeat([]int32{-1}, some)))
		require.Equal(t, expected, data)
	}
}

func TestBadViewsAreRefused(t *testing.T) {
	for _, c := range []struct {
		shape, strides []int
		want           string
	}{
		{[]int{3}, []int{5}, "past the end"},
		{[]int{math.MaxInt, 2}, []int{math.MaxInt, 1}, "past the end"},
		{[]int{2, 3}, []int{2, 1}, "overlaps itself"},
		{[]int{2}, []int{0}, "overlaps itself"},
		{[]int{2}, []int{-1}, "negative"},
		{[]int{2, 2}, []int{1}, "one stride for each"},
		{nil, nil, "one stride for each"},
	} {
		_, err := NewView(make([]byte, 10), 10, c.shape, c.strides)
		assert.ErrorContains(t, err, c.want)
	}
}
