package topology

import (
	"context"
	"fmt"
	"slices"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

// A Graph is a communicator in which each rank has ranks that it receives from and ranks that
// it sends to. Edges may repeat, and may lead from a rank to itself. Pass its Comm to any call
// of mpi or collectives; those messages never meet the ones of a neighbour collective.
type Graph struct {
	*mpi.Comm
	links *links
}

// An Edge leads from one rank to another.
type Edge struct{ From, To int }

// NewGraph makes a Graph from each rank's own edges. Both ends must list an edge, and for an
// undirected graph the two lists are the same. Each rank keeps its number.
func NewGraph(ctx context.Context, c *mpi.Comm, sources, destinations []int) (*Graph, error) {
	const call = "NewGraph"
	if c == nil {
		return nil, noCommunicator(call)
	}
	incoming, problem := countEdges("sources", sources, c.Size())
	outgoing, another := countEdges("destinations", destinations, c.Size())
	if problem == nil {
		problem = another
	}
	if err := agree(ctx, c, call, "", problem); err != nil {
		return nil, err
	}
	announced := make([]int, c.Size())
	if err := collectives.Alltoall(ctx, c, outgoing, announced); err != nil {
		return nil, err
	}
	for rank, edges := range announced {
		if edges != incoming[rank] {
			problem = fmt.Errorf("%w: rank %d has rank %d among its destinations %d times, but is among its sources %d times; both ends must list an edge",
				mpi.ErrMismatch, rank, c.Rank(), edges, incoming[rank])
		}
	}
	if err := agree(ctx, c, call, "", problem); err != nil {
		return nil, err
	}
	return newGraph(ctx, c, slices.Clone(sources), slices.Clone(destinations))
}

// countEdges returns how often each rank occurs in the named list.
func countEdges(name string, ends []int, ranks int) ([]int, error) {
	counts := make([]int, ranks)
	for i, rank := range ends {
		if rank < 0 || rank >= ranks {
			return nil, fmt.Errorf("%s[%d] is %d; ranks run from 0 to %d", name, i, rank, ranks-1)
		}
		counts[rank]++
	}
	return counts, nil
}

// NewGraphFromEdges makes a Graph from edges that any rank may give, such as all on rank 0, or
// on each rank those that leave it. Sources and destinations come in the order of the ranks
// that gave the edges, and then in the order given. Each rank keeps its number.
func NewGraphFromEdges(ctx context.Context, c *mpi.Comm, edges []Edge) (*Graph, error) {
	const call = "NewGraphFromEdges"
	if c == nil {
		return nil, noCommunicator(call)
	}
	var problem error
	byEnd := make([][]Edge, c.Size())
	for i, edge := range edges {
		if min(edge.From, edge.To) < 0 || max(edge.From, edge.To) >= c.Size() {
			problem = fmt.Errorf("edges[%d] is %+v; ranks run from 0 to %d", i, edge, c.Size()-1)
			break
		}
		byEnd[edge.From] = append(byEnd[edge.From], edge)
		if edge.To != edge.From {
			byEnd[edge.To] = append(byEnd[edge.To], edge)
		}
	}
	if err := agree(ctx, c, call, "", problem); err != nil {
		return nil, err
	}
	mine, err := deliver(ctx, c, byEnd)
	if err != nil {
		return nil, err
	}
	var sources, destinations []int
	for _, edge := range mine {
		if edge.To == c.Rank() {
			sources = append(sources, edge.From)
		}
		if edge.From == c.Rank() {
			destinations = append(destinations, edge.To)
		}
	}
	return newGraph(ctx, c, sources, destinations)
}

// deliver sends each rank its edges, and returns those sent to this one.
func deliver(ctx context.Context, c *mpi.Comm, byRank [][]Edge) ([]Edge, error) {
	sendCounts, recvCounts := make([]int, c.Size()), make([]int, c.Size())
	for rank, edges := range byRank {
		sendCounts[rank] = len(edges)
	}
	if err := collectives.Alltoall(ctx, c, sendCounts, recvCounts); err != nil {
		return nil, err
	}
	total := 0
	for _, count := range recvCounts {
		total += count
	}
	mine := make([]Edge, total)
	return mine, collectives.Alltoallv(ctx, c, slices.Concat(byRank...), sendCounts, nil, mine, recvCounts, nil)
}

func newGraph(ctx context.Context, c *mpi.Comm, sources, destinations []int) (*Graph, error) {
	public, err := c.Dup(ctx)
	if err != nil {
		return nil, err
	}
	return &Graph{public, newLinks(public, sources, destinations)}, nil
}

// Dup returns a Graph with the same edges, whose messages never meet those of g.
func (g *Graph) Dup(ctx context.Context) (*Graph, error) {
	if g == nil {
		return nil, noCommunicator("Graph.Dup")
	}
	return newGraph(ctx, g.Comm, g.links.sources, g.links.destinations)
}

// Sources returns the ranks that this one receives from, in the order of their blocks.
func (g *Graph) Sources() []int { return slices.Clone(g.links.sources) }

// Destinations returns the ranks that this one sends to, in the order of their blocks.
func (g *Graph) Destinations() []int { return slices.Clone(g.links.destinations) }

// Free releases the Graph on this rank. Pending operations still finish.
func (g *Graph) Free() { g.neighborhood().free() }

func (g *Graph) neighborhood() *links {
	if g == nil {
		return nil
	}
	return g.links
}
