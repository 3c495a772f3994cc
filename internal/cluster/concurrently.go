package cluster

import "golang.org/x/sync/errgroup"

// Concurrently works on as many items at a time as may have a request under way, and returns the results in the items' order.
func Concurrently[Item, Result any](items []Item, work func(Item) Result) []Result {
	return AtMost(maxInFlight, items, work)
}

// AtMost is Concurrently with a lower limit.
func AtMost[Item, Result any](limit int, items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // No work returns an error.
	return results
}
