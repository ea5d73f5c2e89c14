package collectives

// A tree is one member's place in a tree of a team's members.
type tree struct {
	parent   int // or none
	count    int
	children [16]int32 // the largest subtree first, and on each side the furthest
}

const none = -1

// halvingTree halves the members again and again. The half that lacks the current head gets its nearest
// member as head. So every subtree is a run of consecutive members, which keeps a reduction in order
// whatever the root. Its depth is ⌈log₂ n⌉.
func halvingTree(me, size, root int) tree {
	t := tree{parent: none}
	for low, high, head := 0, size, root; high-low > 1; {
		middle := (low + high) / 2
		other := middle
		if head >= middle {
			other = middle - 1
		}
		switch me {
		case head:
			t.add(other)
		case other:
			t.parent = head
		}
		if (me < middle) != (head < middle) {
			head = other
		}
		if me < middle {
			high = middle
		} else {
			low = middle
		}
	}
	return t
}

// star returns a member's place in a tree of depth one, which keeps a reduction in order likewise.
func star(me, size, root int) tree {
	if me != root {
		return tree{parent: root}
	}
	t := tree{parent: none}
	for member := range root {
		t.add(member)
	}
	for member := size - 1; member > root; member-- {
		t.add(member)
	}
	return t
}

// treeFor returns this member's place in the tree that suits so many bytes.
func (g *team) treeFor(bytes, root int) tree {
	if l := limits(g.t); bytes <= l.Star && g.size <= l.StarMembers {
		return star(g.me, g.size, root)
	}
	return halvingTree(g.me, g.size, root)
}

// chain returns a member's place in a line that starts at the root, and goes round.
func chain(me, size, root int) tree {
	t := tree{parent: none}
	if me != root {
		t.parent = (me + size - 1) % size
	}
	if next := (me + 1) % size; next != root {
		t.add(next)
	}
	return t
}

func (t *tree) add(child int) {
	t.children[t.count] = int32(child)
	t.count++
}
