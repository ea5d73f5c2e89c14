package plan

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/tutti-mpi/tutti/mpi"
)

// A node is a server or a module in a real run of the model's traffic. Only the disk and the comparing
// are simulated. The ranks form one team for each server, which is member 0 of it.
type node struct {
	model
	ctx  context.Context
	comm *mpi.Comm

	server, member, modules int // the server's rank; and the place in its team, and the modules of that
	gallery                 int // of the team
	image                   []byte
}

const (
	probeTag = iota
	imageTag
	answerTag
)

func newNode(ctx context.Context, c *mpi.Comm, m model) *node {
	team := c.Size() / m.Layout.Servers()
	n := &node{model: m, ctx: ctx, comm: c, member: c.Rank() % team, modules: team - 1, gallery: m.Gallery, image: make([]byte, m.Image)}
	n.server = c.Rank() - n.member
	if m.Layout == Shards {
		n.gallery = share(m.Gallery, 2, c.Rank()/team)
	}
	return n
}

// share returns how many of the items a hand gets when they are dealt round.
func share(items, hands, hand int) int { return ceilDiv(items-hand, hands) }

// tree returns the rank from which this one gets the probe, and those to which it passes it, in order.
func (n *node) tree() (parent int, children []int) {
	parent = mpi.ProcNull
	switch {
	case n.member > 0:
		parent = n.server + n.member - 1<<(bits.Len(uint(n.member))-1)
	case n.Layout == Shards && n.server > 0:
		parent = 0
	case n.Layout == Shards:
		children = append(children, n.modules+1)
	}
	for step := 1 << bits.Len(uint(n.member)); n.member+step <= n.modules; step *= 2 {
		children = append(children, n.server+n.member+step)
	}
	return parent, children
}

// connect makes the run's connections in advance, by a search in which nothing takes time.
func (n *node) connect() error {
	quick := *n
	quick.Compare, quick.Image, quick.image = 0, 0, make([]byte, 1)
	return quick.search()
}

// search answers with the number of images compared, in place of the best score, so that it can be checked.
func (n *node) search() error {
	parent, children := n.tree()
	if err := n.receive(parent, probeTag); err != nil {
		return err
	}
	for _, child := range children {
		if err := n.send(child, probeTag); err != nil {
			return err
		}
	}
	compared, err := n.work()
	if err != nil {
		return err
	}
	answer := make([]int64, 1)
	for _, child := range children {
		if _, err := mpi.Recv(n.ctx, n.comm, answer, child, answerTag); err != nil {
			return err
		}
		compared += int(answer[0])
	}
	if parent == mpi.ProcNull && compared != n.Gallery {
		return fmt.Errorf("%d images of %d were compared", compared, n.Gallery)
	}
	answer[0] = int64(compared)
	return mpi.Send(n.ctx, n.comm, answer, parent, answerTag)
}

func (n *node) work() (compared int, err error) {
	if n.member == 0 {
		if n.Design == Ship {
			err = n.ship()
		}
		return 0, err
	}
	images := share(n.gallery, n.modules, n.member-1)
	if n.Design == Slice {
		return images, n.sleep(time.Duration(images) * duration(n.Compare))
	}
	// A sleep overshoots by more than a quick compare takes, so the next is that much shorter.
	var overslept time.Duration
	for range images {
		if err := n.receive(n.server, imageTag); err != nil {
			return 0, err
		}
		began, wanted := time.Now(), duration(n.Compare)-overslept
		if err := n.sleep(wanted); err != nil {
			return 0, err
		}
		overslept = time.Since(began) - wanted
	}
	return images, nil
}

// ship deals the gallery round, as fast as a disk that reads ahead gives it.
func (n *node) ship() error {
	began := time.Now()
	for i := range n.gallery {
		if err := n.sleep(duration(float64(i+1)*float64(n.Image)/n.Disk) - time.Since(began)); err != nil {
			return err
		}
		if err := n.send(n.server+1+i%n.modules, imageTag); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) sleep(d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-n.ctx.Done():
		return n.ctx.Err()
	}
}

func (n *node) send(to, tag int) error {
	for message := range slices.Chunk(n.image, longestMessage) {
		if err := mpi.Send(n.ctx, n.comm, message, to, tag); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) receive(from, tag int) error {
	for message := range slices.Chunk(n.image, longestMessage) {
		if _, err := mpi.Recv(n.ctx, n.comm, message, from, tag); err != nil {
			return err
		}
	}
	return nil
}
