// Package ownerstore shares the owners' users between the webhook's replicas, through a ConfigMap.
//
// The API server keeps calling one replica until several writes come at once, as an uninstall's deletes
// do. Without this, another replica would meet the owner for the first time in a write that has no name.
package ownerstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/fieldwatch/fieldwatch/internal/records/ownerusers"
)

const (
	manager        = "fieldwatch"
	requestTimeout = 10 * time.Second
	retryInterval  = time.Minute
)

// Store keeps a set and a ConfigMap in step. Each key of the ConfigMap has one use, as JSON.
type Store struct {
	configMaps corev1client.ConfigMapInterface
	name       string
	users      *ownerusers.Set
	informer   cache.Controller
}

// New takes the name of a ConfigMap that exists, or will. It never creates one.
func New(configMaps corev1client.ConfigMapInterface, name string, users *ownerusers.Set) *Store {
	s := &Store{configMaps: configMaps, name: name, users: users}
	byName := fields.OneTermEqualSelector("metadata.name", name).String()
	_, s.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &corev1.ConfigMap{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				options.FieldSelector = byName
				return configMaps.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.FieldSelector = byName
				return configMaps.Watch(ctx, options)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: s.load, UpdateFunc: func(_, object any) { s.load(object) }},
	})
	return s
}

// Run goes on until ctx ends. While the ConfigMap is out of reach, the replica goes by what it sees itself.
func (s *Store) Run(ctx context.Context) {
	go s.informer.RunWithContext(ctx)
	retries := time.Tick(retryInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.users.Added():
		case <-retries:
		}
		if err := s.save(ctx); err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Could not share the owners' users with the other replicas", "configMap", s.name)
		}
	}
}

func (s *Store) load(object any) {
	data := object.(*corev1.ConfigMap).Data
	var uses []ownerusers.Use
	for _, key := range slices.Sorted(maps.Keys(data)) {
		var use ownerusers.Use
		if json.Unmarshal([]byte(data[key]), &use) == nil {
			uses = append(uses, use)
		}
	}
	s.users.SetShared(uses)
}

// save adds keys that follow from their values, so two replicas never undo each other's patches.
func (s *Store) save(ctx context.Context) error {
	data := map[string]string{}
	for _, use := range s.users.Unshared() {
		value, _ := json.Marshal(use) // Strings always encode.
		digest := sha256.Sum256(value)
		data[hex.EncodeToString(digest[:8])] = string(value)
	}
	if len(data) == 0 {
		return nil
	}
	patch, _ := json.Marshal(map[string]map[string]string{"data": data})
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := s.configMaps.Patch(ctx, s.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager})
	return err
}
