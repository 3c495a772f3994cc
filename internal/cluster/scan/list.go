package scan

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
)

const (
	pageSize = 500
	// metadataOnly asks for JSON, which can be read an item at a time: a page of large objects would not fit the scan job's memory.
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

var errNotAList = errors.New("the answer is not a list")

// listing is one request for objects.
type listing struct {
	target
	namespace, labelSelector string
	// whole asks for more than the metadata.
	whole bool
}

// each holds one object at a time.
func (l listing) each(ctx context.Context, client *cluster.Client, visit func(*ownership.Object) error) error {
	for token := ""; ; {
		page, err := l.page(ctx, client, token, func(item rawjson.Value) error {
			object, err := ownership.Parse(item)
			if err != nil {
				return err
			}
			object.APIVersion, object.Kind = l.kind().ToAPIVersionAndKind()
			return visit(object)
		})
		token = page.Get("metadata", "continue").Str()
		if err != nil || token == "" {
			return err
		}
	}
}

func (l listing) page(ctx context.Context, client *cluster.Client, token string, visit func(rawjson.Value) error) (rawjson.Value, error) {
	if !l.Namespaced {
		l.namespace = ""
	}
	resource := schema.GroupVersionResource{Group: l.Group, Version: l.Version, Resource: l.Name}
	request := client.Request(http.MethodGet, resource, l.namespace).Param("limit", strconv.Itoa(pageSize))
	if !l.whole {
		request.SetHeader("Accept", metadataOnly)
	}
	for key, value := range map[string]string{"continue": token, "labelSelector": l.labelSelector, "fieldSelector": l.fieldSelector()} {
		if value != "" {
			request.Param(key, value)
		}
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return rawjson.Value{}, err
	}
	defer body.Close()
	page, isList, err := manifest.EachItem(manifest.NewDecoder(body), visit)
	if err == nil && !isList {
		err = errNotAList
	}
	return page, err
}
