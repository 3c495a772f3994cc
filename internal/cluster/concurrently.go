package cluster

import "golang.org/x/sync/errgroup"

// workers overlap the requests for one object with the work on another.
const workers = 4

// Concurrently works on a few items at a time, and returns the results in the items' order.
func Concurrently[Item, Result any](items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	var group errgroup.Group
	group.SetLimit(workers)
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // No work returns an error.
	return results
}
