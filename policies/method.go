package policies

// Method is how an owner applies a manifest to an object.
//
// +kubebuilder:validation:Enum=server-side;server-side-forced;three-way;two-way;replace;none
type Method string

// The methods.
const (
	// ServerSide applies, and fails on a conflict.
	ServerSide Method = "server-side"
	// ServerSideForced applies, and wins conflicts.
	ServerSideForced Method = "server-side-forced"
	// ThreeWay patches from the last manifest, the next one and the live object.
	ThreeWay Method = "three-way"
	// TwoWay patches from the last manifest to the next one, and never looks at the live object.
	TwoWay Method = "two-way"
	// Replace replaces the object, but for what the owner is known to keep.
	Replace Method = "replace"
	// NoMethod leaves the object alone.
	NoMethod Method = "none"
)

// Methods returns all the methods.
func Methods() []Method {
	return []Method{ServerSide, ServerSideForced, ThreeWay, TwoWay, Replace, NoMethod}
}

// IsServerSide reports whether the method is a server-side apply, forced or not.
func (m Method) IsServerSide() bool {
	return m == ServerSide || m == ServerSideForced
}
