package ownership

// sides selects a node's state before the write, then after it.
var sides = [...]func(*node) *state{
	func(n *node) *state { return &n.before },
	func(n *node) *state { return &n.after },
}

// smallLevel is the size up to which a search is cheaper than an index.
const smallLevel = 12

// level is the children of one map or list, gathered from both versions.
type level struct {
	differ *differ
	nodes  []node
	index  map[string]int
}

func (d *differ) newLevel() level {
	return level{differ: d, nodes: make([]node, 0, 8)}
}

func (l *level) find(key string) *node {
	if l.index != nil {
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
	if l.differ.opened++; l.differ.opened > maxNodes {
		l.differ.err = errTooManyNodes
		return &node{}
	}
	l.nodes = append(l.nodes, node{key: key})
	if len(l.nodes) > smallLevel {
		if l.index == nil {
			l.index = make(map[string]int, 4*smallLevel)
		}
		for i := len(l.index); i < len(l.nodes); i++ {
			l.index[l.nodes[i].key] = i
		}
	}
	return &l.nodes[len(l.nodes)-1]
}

// addHolds hands each child its part of the holds on the parent. keyOf turns a
// FieldsV1 step into a child's key. Holds on fields that neither version has
// are left out.
func (l *level) addHolds(parent *node, keyOf func(step string) (string, bool)) {
	for _, side := range sides {
		for _, held := range side(parent).holds {
			for step, fields := range held.fieldsV1.Members() {
				if !fields.IsMap() || step != selfKey && (len(step) < 2 || step[1] != ':') {
					l.differ.err = errBadEntries
					return
				}
				key, named := keyOf(step)
				if child := l.find(key); named && child != nil {
					side(child).holds = append(side(child).holds, held.narrowedTo(fields))
				}
			}
		}
	}
}
