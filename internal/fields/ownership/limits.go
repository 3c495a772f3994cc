package ownership

import "fmt"

// These limits bound the time and memory of one analysis.
const (
	// maxDepth is how many levels a path has at most. What differs further
	// down is reported as one change at this level.
	maxDepth = 64
	// maxNodes is how many keys and items one analysis opens: about as many
	// as fit into etcd's 1.5 MiB together with their managedFields.
	maxNodes = 100_000
	// nodesPerCheck is how many are opened between two looks at the deadline.
	nodesPerCheck = 512
	// maxHolds is how many holds on them there may be in one map or list, before and after.
	maxHolds = 2 * maxNodes
	// maxRespelledBytes is the size up to which two values are decoded, in case they
	// differ only in spelling. The API server spells both versions alike.
	maxRespelledBytes = 64 << 10
	// maxEntries is far above the API server's cap of ten updaters.
	maxEntries = 1_000
)

var (
	errTooManyNodes   = fmt.Errorf("the write touches maps and lists with more than %d members", maxNodes)
	errTooManyEntries = fmt.Errorf("metadata.managedFields has more than %d entries", maxEntries)
)
