package owner

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Settings are what an owner's own resources say about one object. With the zero value, the policy alone decides.
type Settings struct {
	Governor Governor
	// Recorded is the method that those resources give, or the doubt that comes of not having read them.
	Recorded MethodChoice
	// Manager is the owner's name under that method, for an object in which it has no such entry yet.
	Manager string
	// Sender is the name under which the run is known to write, whatever the entries suggest.
	Sender string
	// IsStrict is true if the owner asks the API server to refuse unknown fields.
	IsStrict bool
	// Record is set for an owner that keeps its manifests outside the objects.
	Record *Record
	// Listing is for an owner whose record has only the objects' names.
	Listing Listing
	// IsOwnersUser is true if the owner will write as the very user who asks.
	IsOwnersUser bool

	// Recreates is true if the owner deletes and creates an object whose update is refused.
	Recreates bool
	// Remakes is true if it does so at every run.
	Remakes bool
	// TriesFirst is true if it gives up when a dry run of its apply is refused, before it has taken over any entry.
	TriesFirst bool
	// TakesOver is one more manager whose client-side entry a server-side apply takes over.
	TakesOver string
	// IsPatchedIn is true if the owner makes only a dry run of its apply, and sends the difference as a patch.
	IsPatchedIn bool
	// SentBefore has the labels and annotations of the last manifest, under those two words. A replace removes those that it has dropped.
	SentBefore map[string]map[string]string
	// Overwrites names the parts of metadata in which a replace keeps nothing of the live object's.
	Overwrites []string
	// AddedLabels are those that the owner puts on the manifest.
	AddedLabels map[string]string

	// MaskedKeys are those of a Secret whose values the next manifest does not show.
	MaskedKeys []string
	// Ignored are JSON Pointers to the fields whose live values the owner keeps.
	Ignored []string
	// IgnoredManagers are those whose values the owner keeps, where its manifest has others.
	IgnoredManagers []string
	// IsAutoscaled is true if a HorizontalPodAutoscaler targets the object. It is looked up only for an owner that cares.
	IsAutoscaled bool
	// Unevaluated is a rule that may keep the owner from changing a field, and that could not be read or evaluated.
	Unevaluated reason.Reason
}

// Record is what an owner has stored about one object.
type Record struct {
	// Last is the manifest as it was rendered, or nil if the record lacks it or could not be read.
	Last *unstructured.Unstructured
	// BeforeLast, if set, returns the manifest from which a client-side run patched its way to Last, or nil. It may make a request.
	BeforeLast func() *unstructured.Unstructured
	// Attempted are the manifests of the runs that have failed since, the latest first.
	Attempted []*unstructured.Unstructured
	// IsRead is false if the object's entries stand in for the record.
	IsRead bool
	// Mark returns a manifest with what the owner adds before it sends it.
	Mark func(*unstructured.Unstructured) *unstructured.Unstructured
	// WasServerSide is the method of the last run. After a client-side one, the owner takes its own Update entry along.
	WasServerSide bool
}

// AllMetadata is the Overwrites of a replace that keeps nothing.
var AllMetadata = []string{"labels", "annotations", "finalizers"}
