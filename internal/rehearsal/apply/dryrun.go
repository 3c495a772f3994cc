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
	DryRun(ctx context.Context, key cluster.Key, apiVersion string, request *Request) (Answer, error)
}

// Answer is the API server's to a dry run. Stored is nil for a delete, and beside an error.
type Answer struct {
	Stored   *unstructured.Unstructured
	Warnings []string
}

type dryRunClient struct{ *cluster.Client }

// DryRun has the dry run in the URL even of a delete, so that an audit log shows it.
func (c dryRunClient) DryRun(ctx context.Context, key cluster.Key, apiVersion string, request *Request) (answer Answer, _ error) {
	resource, err := c.Resource(key.GroupKind, apiVersion)
	if err != nil {
		return answer, err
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
	result := call.Do(ctx)
	for _, warning := range result.Warnings() {
		answer.Warnings = append(answer.Warnings, warning.Text)
	}
	if err := result.Error(); err != nil || request.Verb == http.MethodDelete {
		return answer, err
	}
	text, _ := result.Raw() // Its error is the one above.
	answer.Stored, err = decode(text)
	return answer, err
}
