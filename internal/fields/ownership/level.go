package ownership

import (
	"slices"
	"sync"
)

// sides selects a node's state before the write, then after it.
var sides = [...]func(*node) *state{
	func(n *node) *state { return &n.before },
	func(n *node) *state { return &n.after },
}

const (
	// smallLevel is the size up to which a search is cheaper than an index.
	smallLevel = 12
	// largeLevel is the size above which a level's memory is not kept for the next.
	largeLevel = 256
)

// level is the children of one map or list, gathered from both versions.
type level struct {
	differ *differ
	nodes  []node
	index  map[string]int
	// parts are the holds on the parent, split by the step that leads to a child.
	parts []part
	// firstHolds has room for each child's first hold. Most fields have one holder, and so need no allocation.
	firstHolds holds
}

type part struct {
	step string
	side func(*node) *state
	hold
}

// levels keeps a level's slices for the next.
// BenchmarkReview/set-env takes 108 µs and 33 kB with it, and 127 µs and 58 kB without.
var levels = sync.Pool{New: func() any { return &level{index: map[string]int{}} }}

// open returns an empty level that has the parts of everyone's hold on parent, as far as the focus admits them.
func (d *differ) open(parent *node, only focus) *level {
	l := levels.Get().(*level)
	l.differ = d
	for _, side := range sides {
		for _, held := range side(parent).holds {
			if !only.admits(held.fieldsV1.Text) {
				continue
			}
			for spelled, fields := range held.fieldsV1.Pairs() {
				if !only.admits(spelled.Text) {
					continue
				}
				step := spelled.Str()
				if !fields.IsMap() || (step != selfKey && (len(step) < 2 || step[1] != ':')) {
					d.err = errBadEntries
				} else if len(l.parts) == maxHolds {
					d.err = errTooManyNodes
				}
				if d.err != nil {
					return l
				}
				l.parts = append(l.parts, part{step: step, side: side, hold: held.narrowedTo(fields)})
			}
		}
	}
	return l
}

// close lets go of the review, and keeps the memory.
func (l *level) close() {
	if len(l.nodes)+len(l.parts) <= largeLevel {
		clear(l.nodes)
		clear(l.parts)
		clear(l.index)
		clear(l.firstHolds)
		*l = level{nodes: l.nodes[:0], parts: l.parts[:0], firstHolds: l.firstHolds[:0], index: l.index}
		levels.Put(l)
	}
}

func (l *level) find(key string) *node {
	if len(l.index) > 0 {
		if i, found := l.index[key]; found {
			return &l.nodes[i]
		}
		return nil
	}
	for i := range l.nodes {
		if l.nodes[i].key == key {
			return &l.nodes[i]
		}
	}
	return nil
}

// at returns the child with this key, and adds it if it is new.
func (l *level) at(key string) *node {
	if child := l.find(key); child != nil {
		return child
	}
	l.differ.opened++
	if l.differ.opened > maxNodes {
		l.differ.err = errTooManyNodes
		return &node{}
	}
	if l.differ.opened%nodesPerCheck == 0 && l.differ.err == nil {
		l.differ.err = l.differ.ctx.Err()
	}
	l.nodes = append(l.nodes, node{key: key})
	for i := len(l.index); len(l.nodes) > smallLevel && i < len(l.nodes); i++ {
		l.index[l.nodes[i].key] = i
	}
	return &l.nodes[len(l.nodes)-1]
}

// shareOut hands each child its holds. keyOf turns a FieldsV1 step into a
// child's key. Holds on fields that neither version has are left out.
func (l *level) shareOut(keyOf func(step string) (string, bool)) {
	l.firstHolds = slices.Grow(l.firstHolds, len(l.parts))[:len(l.parts)]
	for i := range l.parts {
		part := &l.parts[i]
		key, named := keyOf(part.step)
		if child := l.find(key); named && child != nil {
			at := part.side(child)
			if at.holds == nil {
				at.holds = l.firstHolds[i : i : i+1]
			}
			at.holds = append(at.holds, part.hold)
		}
	}
}
