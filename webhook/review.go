package webhook

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// review is an AdmissionReview's request. Its texts are slices of the body:
// the API's own type would copy both objects and cost more than all the rest.
type review struct {
	apiVersion string
	uid        string
	operation  string
	// resource, userInfo, options and the objects are still JSON.
	resource          string
	subresource       string
	userInfo, options string
	object, oldObject string
	dryRun            bool
}

var errNoUID = errors.New("the body is not an AdmissionReview with a request.uid")

// decodeReview takes one pass over the body, and reads what it can of a broken one.
func decodeReview(body string) (review, error) {
	var r review
	gjson.Parse(body).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "apiVersion":
			r.apiVersion = value.Str
		case "request":
			value.ForEach(r.set)
		}
		return true
	})
	if r.uid == "" {
		return r, errNoUID
	}
	return r, nil
}

func (r *review) set(key, value gjson.Result) bool {
	switch key.Str {
	case "uid":
		r.uid = value.Str
	case "operation":
		r.operation = value.Str
	case "resource":
		r.resource = value.Raw
	case "subResource":
		r.subresource = value.Str
	case "userInfo":
		r.userInfo = value.Raw
	case "options":
		r.options = value.Raw
	case "object":
		r.object = value.Raw
	case "oldObject":
		r.oldObject = value.Raw
	case "dryRun":
		r.dryRun = value.Type == gjson.True
	}
	return true
}

// changesNothing is true for the owner's routine re-apply, which is nearly all the traffic.
func (r *review) changesNothing() bool {
	return r.dryRun || r.operation == "CONNECT" ||
		r.operation == audit.Update && r.object == r.oldObject && len(r.object) > len("null")
}

func (r *review) write() (*audit.Write, error) {
	write := &audit.Write{
		RequestUID:        r.uid,
		Operation:         r.operation,
		Subresource:       r.subresource,
		User:              gjson.Get(r.userInfo, "username").Str,
		Manager:           gjson.Get(r.options, "fieldManager").Str,
		PropagationPolicy: gjson.Get(r.options, "propagationPolicy").Str,
	}
	gjson.Get(r.userInfo, "groups").ForEach(func(_, group gjson.Result) bool {
		write.Groups = append(write.Groups, group.Str)
		return true
	})
	if r.operation != audit.Create && r.operation != audit.Update && r.operation != audit.Delete {
		return nil, errors.New("request.operation is missing or unknown")
	}
	var err error
	if r.operation != audit.Create {
		if write.Before, err = parseObject(r.oldObject); err != nil {
			return nil, fmt.Errorf("request.oldObject: %w", err)
		}
	}
	if r.operation != audit.Delete {
		if write.After, err = parseObject(r.object); err != nil {
			return nil, fmt.Errorf("request.object: %w", err)
		}
	}
	return write, nil
}

// parseObject takes the names from the object, as the request's are empty for a
// collection delete and misleading for a Namespace.
func parseObject(json string) (*ownership.Object, error) {
	object, err := ownership.Parse(json)
	if err == nil && object.Kind == "" {
		// Without its kind, a Secret's values could be logged.
		return nil, errors.New("has no kind")
	}
	return object, err
}
