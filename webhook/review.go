package webhook

import (
	"errors"
	"fmt"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// maxGroups is far above any real user's, and keeps a forged review from taking memory.
const maxGroups = 10_000

// review is an AdmissionReview's request. Its texts are slices of the body:
// the API's own type would copy both objects and cost more than all the rest.
type review struct {
	apiVersion  string
	uid         string
	operation   analysis.Operation
	subresource string
	dryRun      bool

	resource, userInfo, options, object, oldObject rawjson.Value
}

var errNoUID = errors.New("the body is not an AdmissionReview with a request.uid")

// decodeReview takes one pass over the body. With an error, the review has its UID if that can be read.
func decodeReview(body string) (review, error) {
	whole, err := rawjson.Index(body)
	if err != nil {
		return review{uid: rawjson.Find(body, "request", "uid").Str()}, err
	}
	r := review{apiVersion: whole.Get("apiVersion").Str()}
	for key, value := range whole.Get("request").Members() {
		r.set(key, value)
	}
	return r, nil
}

func (r *review) set(key string, value rawjson.Value) {
	switch key {
	case "uid":
		r.uid = value.Str()
	case "operation":
		r.operation = analysis.Operation(value.Str())
	case "subResource":
		r.subresource = value.Str()
	case "dryRun":
		r.dryRun = value.Text == "true"
	case "resource":
		r.resource = value
	case "userInfo":
		r.userInfo = value
	case "options":
		r.options = value
	case "object":
		r.object = value
	case "oldObject":
		r.oldObject = value
	}
}

// isNoWrite is true for a request that stores nothing.
func (r *review) isNoWrite() bool {
	return r.dryRun || r.operation == "CONNECT"
}

// changesNothing is true for the owner's routine re-apply, which is nearly all the traffic.
func (r *review) changesNothing() bool {
	return r.operation == analysis.Update && r.object.IsMap() && r.object.Text == r.oldObject.Text
}

func (r *review) manager() string { return r.options.Get("fieldManager").Str() }

func (r *review) user() string { return r.userInfo.Get("username").Str() }

func (r *review) request() record.Request {
	request := record.Request{
		RequestUID:        r.uid,
		Subresource:       r.subresource,
		User:              r.user(),
		PropagationPolicy: r.options.Get("propagationPolicy").Str(),
	}
	for group := range r.userInfo.Get("groups").Items() {
		if len(request.Groups) < maxGroups {
			request.Groups = append(request.Groups, group.Str())
		}
	}
	return request
}

// objects returns nil for the version that a create or a delete does not have.
func (r *review) objects() (before, after *ownership.Object, err error) {
	if r.operation != analysis.Create && r.operation != analysis.Update && r.operation != analysis.Delete {
		return nil, nil, errors.New("request.operation is missing or unknown")
	}
	if r.operation != analysis.Create {
		before, err = parseObject(r.oldObject)
		if err != nil {
			return nil, nil, fmt.Errorf("request.oldObject: %w", err)
		}
	}
	if r.operation != analysis.Delete {
		after, err = parseObject(r.object)
		if err != nil {
			return nil, nil, fmt.Errorf("request.object: %w", err)
		}
	}
	return before, after, nil
}

// parseObject takes the names from the object, as the request's are empty for a
// collection delete and misleading for a Namespace.
func parseObject(json rawjson.Value) (*ownership.Object, error) {
	object, err := ownership.Parse(json)
	if err == nil && object.Kind == "" {
		// Without its kind, a Secret's values could be logged.
		return nil, errors.New("has no kind")
	}
	return object, err
}
