package ladder

// link resolves the ids of blockers and parents, and works out what follows from the graph of live blockers.
func (l *list) link() {
	var namedBy []int // the index+1 of the last task that named each one, to count a blocker once
	var children []*node
	for n := range l.all {
		if parent := l.byID[n.Parent]; parent != nil && parent != n {
			n.parent = parent
			if n.Held() {
				children = append(children, n)
			}
		}
		for _, id := range n.BlockedBy {
			blocker := l.byID[id]
			if blocker == nil {
				continue
			}
			if namedBy == nil {
				namedBy = make([]int, len(l.nodes))
			}
			if namedBy[blocker.index] == n.index+1 {
				continue
			}
			namedBy[blocker.index] = n.index + 1
			if blocker.finished() {
				n.cleared = append(n.cleared, blocker)
			} else if !n.finished() {
				n.blockers = append(n.blockers, blocker)
			}
		}
	}
	var waitsForParent map[*node]bool
	if namedBy != nil {
		groups := l.findLoops()
		waitsForParent = groups.waitingForParents(children)
		l.markAwaited()
	}
	for _, child := range children {
		if !waitsForParent[child] {
			child.parent.working = append(child.parent.working, child)
		}
	}
}

// markAwaited marks each task that a held one waits for through live blockers.
func (l *list) markAwaited() {
	var queue []*node
	for n := range l.all {
		if n.Held() && len(n.blockers) > 0 {
			queue = append(queue, n)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, blocker := range queue[i].blockers {
			if !blocker.awaited {
				blocker.awaited = true
				queue = append(queue, blocker)
			}
		}
	}
}

// components groups the tasks that wait for each other. A group is numbered after every group that it waits for.
type components struct {
	of    []int   // by node index, from 1
	order []*node // by rising group
}

// findLoops marks the tasks on a loop of live blockers. It is Tarjan's algorithm
// with a stack of its own, since a chain can be as long as the list.
func (l *list) findLoops() components {
	type frame struct {
		n    *node
		next int
	}
	groups := components{of: make([]int, len(l.nodes)), order: make([]*node, 0, len(l.nodes))}
	entered, lowest := make([]int, len(l.nodes)), make([]int, len(l.nodes))
	open, path := make([]*node, 0, len(l.nodes)), make([]frame, 0, len(l.nodes))
	clock := 0
	enter := func(n *node) {
		clock++
		entered[n.index], lowest[n.index] = clock, clock
		open, path = append(open, n), append(path, frame{n: n})
	}
	for root := range l.all {
		if entered[root.index] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			n := top.n
			if top.next < len(n.blockers) {
				blocker := n.blockers[top.next]
				top.next++
				n.onLoop = n.onLoop || blocker == n
				if entered[blocker.index] == 0 {
					enter(blocker)
				} else if groups.of[blocker.index] == 0 {
					lowest[n.index] = min(lowest[n.index], entered[blocker.index])
				}
				continue
			}
			path = path[:len(path)-1]
			if len(path) > 0 {
				waiter := path[len(path)-1].n.index
				lowest[waiter] = min(lowest[waiter], lowest[n.index])
			}
			if lowest[n.index] == entered[n.index] {
				open = groups.close(open, n)
			}
		}
	}
	return groups
}

// close makes a group of root and the tasks above it on the stack, and returns the rest of the stack.
func (g *components) close(open []*node, root *node) []*node {
	start := len(open) - 1
	for open[start] != root {
		start--
	}
	number := len(g.order) + 1
	for _, member := range open[start:] {
		g.of[member.index] = number
		member.onLoop = member.onLoop || len(open)-start > 1
		g.order = append(g.order, member)
	}
	return open[:start]
}

// waitingForParents finds the children that wait for their own parent through live blockers.
//
// The order of the groups settles most of them. The rest is reachability between many
// pairs, for which no linear method is known; one pass over the links settles 64 parents.
func (g *components) waitingForParents(children []*node) map[*node]bool {
	const width = 64
	waits := map[*node]bool{}
	numbers := map[*node]int{}
	var passes [][]*node
	for _, child := range children {
		own, parents := g.of[child.index], g.of[child.parent.index]
		switch {
		case len(child.blockers) == 0 || parents > own:
		case parents == own:
			waits[child] = true
		default:
			number, known := numbers[child.parent]
			if !known {
				number = len(numbers)
				numbers[child.parent] = number
			}
			if number/width == len(passes) {
				passes = append(passes, nil)
			}
			passes[number/width] = append(passes[number/width], child)
		}
	}
	var reaches []uint64
	for _, pass := range passes {
		reaches = append(reaches[:0], make([]uint64, len(g.order)+1)...)
		for _, child := range pass {
			reaches[g.of[child.parent.index]] |= 1 << (numbers[child.parent] % width)
		}
		for _, n := range g.order {
			for _, blocker := range n.blockers {
				reaches[g.of[n.index]] |= reaches[g.of[blocker.index]]
			}
		}
		for _, child := range pass {
			if reaches[g.of[child.index]]&(1<<(numbers[child.parent]%width)) != 0 {
				waits[child] = true
			}
		}
	}
	return waits
}
