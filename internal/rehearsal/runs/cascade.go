package runs

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
)

// goneWith asks each owner what it deletes when a resource changes, or goes if after is nil. What those take along is included.
func (f *Finder) goneWith(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	gone, isSeen := []*unstructured.Unstructured{before}, map[cluster.Key]bool{cluster.KeyOf(before): true}
	for i := 0; i < len(gone); i, after = i+1, nil {
		for _, o := range f.owners {
			objects, err := o.Uninstalls(ctx, gone[i], after)
			if err != nil {
				return nil, err
			}
			for _, object := range objects {
				if key := cluster.KeyOf(object); !isSeen[key] {
					gone, isSeen[key] = append(gone, object), true
				}
			}
		}
	}
	return gone[1:], nil
}
