// Package topology arranges ranks in a grid or a graph, and moves data between neighbours.
//
// [Dims] chooses the shape of a grid, [NewCart] makes it, and [Block] gives each rank its slice
// of the problem. A [Halo] then keeps the cells around that slice up to date. For other
// patterns there are [NewGraph] and the neighbour collectives, such as [NeighborAlltoall].
//
// A call that takes a context is collective: every rank makes it, in the same order.
package topology
