package apply

import (
	"net/http"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Request is one write, as its sender spells it.
type Request struct {
	// Verb is HTTP's. Only a patch has a PatchType.
	Verb      string
	PatchType types.PatchType
	Body      []byte
	Manager   string
	// Forces wins an apply's conflicts, and IsStrict has the API server refuse a field that it does not know.
	Forces, IsStrict bool
}

// sending returns the owner's request with a body.
func (i Intent) sending(verb string, patchType types.PatchType, body []byte) *Request {
	return &Request{Verb: verb, PatchType: patchType, Body: body, Manager: i.Manager, IsStrict: i.IsStrict}
}

// patching returns nil for an empty patch, which no client-side owner sends.
func (i Intent) patching(patchType types.PatchType, patch []byte) *Request {
	if string(patch) == "{}" {
		return nil
	}
	return i.sending(http.MethodPatch, patchType, patch)
}

func (i Intent) applying() *Request {
	request := i.sending(http.MethodPatch, types.ApplyYAMLPatchType, encode(i.Next))
	request.Forces = i.Method == policies.ServerSideForced
	return request
}

func (i Intent) posting() *Request {
	manifest := i.Next
	if i.LastManifestIn != "" {
		manifest = withManifestIn(i.LastManifestIn, manifest, manifest)
	}
	return i.sending(http.MethodPost, "", encode(manifest))
}

// creating is the request for an object that does not exist.
func (i Intent) creating() *Request {
	if i.Method.IsServerSide() && i.Next.GetName() != "" {
		return i.applying()
	}
	return i.posting()
}

// ownPatch is a request of fieldwatch's own.
func ownPatch(patch shape.Patch) *Request {
	return &Request{Verb: http.MethodPatch, PatchType: types.JSONPatchType, Body: patch.JSON(), Manager: ownership.PlanManager}
}
