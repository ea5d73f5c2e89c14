package topology

import (
	"slices"

	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// A route is all the faces that go to one peer, or come from it. They travel as one message,
// since on a small grid many neighbours are the same rank.
type route[T any] struct {
	peer    int
	faces   []face
	strides []int // of the field
	count   int
	packed  []T // nil if the faces are one stretch of the field, which then travels as it lies
}

// routesOf groups faces by peer and keeps their order. It sets apart the route of rank itself.
func routesOf[T any](faces []face, strides []int, rank int) (routes []route[T], own route[T]) {
	for _, f := range faces {
		i := slices.IndexFunc(routes, func(r route[T]) bool { return r.peer == f.peer })
		if i < 0 {
			i, routes = len(routes), append(routes, route[T]{peer: f.peer, strides: strides})
		}
		routes[i].faces = append(routes[i].faces, f)
		routes[i].count += product(f.shape)
	}
	for i, r := range routes {
		span := 1
		for dim, size := range r.faces[0].shape {
			span += (size - 1) * strides[dim]
		}
		if len(r.faces) > 1 || span != r.count {
			routes[i].packed = make([]T, r.count)
		}
		if r.peer == rank {
			own = routes[i]
		}
	}
	return slices.DeleteFunc(routes, func(r route[T]) bool { return r.peer == rank }), own
}

func peers[T any](routes []route[T]) []int {
	ranks := make([]int, len(routes))
	for i, r := range routes {
		ranks[i] = r.peer
	}
	return ranks
}

// message returns where the route's elements lie while they travel.
func (r *route[T]) message(field []T) []T {
	if r.packed != nil {
		return r.packed
	}
	return field[r.faces[0].first:][:r.count]
}

// pack returns the message, filled from field.
func (r *route[T]) pack(field []T) []T {
	if r.packed != nil {
		r.walk(field, r.packed, false)
	}
	return r.message(field)
}

// unpack fills the faces from a message that is not in the field already.
func (r *route[T]) unpack(field, message []T) { r.walk(field, message, true) }

func (r *route[T]) walk(field, message []T, unpack bool) {
	rest := layout.Bytes(message)
	for _, f := range r.faces {
		view, _ := layout.NewView(layout.Bytes(field[f.first:]), len(field)-f.first, f.shape, r.strides) // a face is within the field
		part := rest[:view.Size()]
		rest = rest[len(part):]
		switch plain, ok := view.Plain(); {
		case ok && unpack:
			copy(plain, part)
		case ok:
			copy(part, plain)
		case unpack:
			view.Unpack(part)
		default:
			view.Pack(part)
		}
	}
}
