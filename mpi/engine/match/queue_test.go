package match

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type item struct{ entry Entry[item] }

// A side is a Queue and its naive model.
type side struct {
	queue Queue[item]
	model []*item
}

func (s *side) push(key Key) {
	it := &item{Entry[item]{Key: key}}
	s.queue.Push(&it.entry, it)
	s.model = append(s.model, it)
}

func (s *side) remove(it *item) {
	s.queue.Remove(&it.entry)
	s.model = slices.DeleteFunc(s.model, func(other *item) bool { return other == it })
}

func (s *side) first(matches func(Key) bool) *item {
	if i := slices.IndexFunc(s.model, func(it *item) bool { return matches(it.entry.Key) }); i >= 0 {
		return s.model[i]
	}
	return nil
}

func naive(receive, message Key) bool {
	return (receive.Source < 0 || receive.Source == message.Source) && (receive.Tag < 0 || receive.Tag == message.Tag)
}

func TestMatchingAgreesWithANaiveModel(t *testing.T) {
	indexed := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		sources, tags, wildOneIn := 1+random.Int32N(12), 1+random.Int32N(40), 2+random.IntN(30)
		wild := func(value int32) int32 {
			if random.IntN(wildOneIn) == 0 {
				return Any
			}
			return value
		}
		var receives, messages side
		for step := range 2000 {
			key := Key{random.Int32N(sources), random.Int32N(tags)}
			own, other := &messages, &receives
			var got, want *item
			// Long phases of mostly one kind make each queue grow long and drain again.
			if random.IntN(10) < 2+step/250%2*6 {
				key, own, other = Key{wild(key.Source), wild(key.Tag)}, other, own
				got, want = other.queue.MessageFor(key), other.first(func(message Key) bool { return naive(key, message) })
			} else {
				got, want = other.queue.ReceiveFor(key), other.first(func(receive Key) bool { return naive(receive, key) })
			}
			require.True(t, got == want, "seed %d, step %d", seed, step)
			if got == nil {
				own.push(key)
			} else {
				other.remove(got)
			}
			if len(own.model) > 0 && random.IntN(20) == 0 { // a withdrawal
				own.remove(own.model[random.IntN(len(own.model))])
			}
			indexed += int(other.queue.indexed & 1)
		}
		require.True(t, slices.Equal(messages.model, slices.Collect(messages.queue.All())))
	}
	require.Positive(t, indexed, "the histories never reached an index")
}
