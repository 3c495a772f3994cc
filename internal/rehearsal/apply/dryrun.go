package apply

import (
	"cmp"
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
)

// DryRunner tries a write, and returns what it would store. It is the only way in which previews and plans write.
type DryRunner interface {
	DryRun(ctx context.Context, key cluster.Key, apiVersion string, request *Request) (*unstructured.Unstructured, error)
}

type dryRunClient struct{ *cluster.Client }

// DryRun has the dry run in the URL even of a delete, so that an audit log shows it.
func (c dryRunClient) DryRun(
	ctx context.Context, key cluster.Key, apiVersion string, request *Request,
) (*unstructured.Unstructured, error) {
	resource, err := c.Resource(key.GroupKind, apiVersion)
	if err != nil {
		return nil, err
	}
	call := c.Request(request.Verb, resource, key.Namespace).Param("dryRun", metav1.DryRunAll)
	if request.Verb != http.MethodPost {
		call.Name(key.Name)
	}
	call.SetHeader("Content-Type", cmp.Or(string(request.PatchType), runtime.ContentTypeJSON)).Body(request.Body)
	if request.Manager != "" {
		call.Param("fieldManager", request.Manager)
	}
	if request.Forces {
		call.Param("force", "true")
	}
	if request.IsStrict {
		call.Param("fieldValidation", metav1.FieldValidationStrict)
	}
	answer := call.Do(ctx)
	if err := answer.Error(); err != nil || request.Verb == http.MethodDelete {
		return nil, err
	}
	text, _ := answer.Raw() // Its error is the one above.
	return decode(text)
}
