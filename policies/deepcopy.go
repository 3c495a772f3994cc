package policies

import "k8s.io/apimachinery/pkg/runtime"

// These are not generated: a generated DeepCopy would hide ObjectMeta's, which
// programs written against earlier releases may call on a policy or a binding.

// DeepCopyObject returns a *FieldPolicy.
func (p *FieldPolicy) DeepCopyObject() runtime.Object { return p.clone() }

func (p *FieldPolicy) clone() *FieldPolicy {
	return &FieldPolicy{TypeMeta: p.TypeMeta, ObjectMeta: *p.DeepCopy(), Spec: *p.Spec.DeepCopy(), Status: *p.Status.DeepCopy()}
}

// DeepCopyObject returns a *FieldPolicyBinding.
func (b *FieldPolicyBinding) DeepCopyObject() runtime.Object {
	return &FieldPolicyBinding{TypeMeta: b.TypeMeta, ObjectMeta: *b.DeepCopy(), Spec: *b.Spec.DeepCopy(), Status: *b.Status.DeepCopy()}
}

// DeepCopyObject returns a *FieldPolicyList.
func (l *FieldPolicyList) DeepCopyObject() runtime.Object {
	return &FieldPolicyList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: copyItems(l.Items)}
}

// DeepCopyObject returns a *FieldPolicyBindingList.
func (l *FieldPolicyBindingList) DeepCopyObject() runtime.Object {
	return &FieldPolicyBindingList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: copyItems(l.Items)}
}

func copyItems[T any, Pointer interface {
	*T
	runtime.Object
}](items []T) (copies []T) {
	for i := range items {
		copies = append(copies, *Pointer(&items[i]).DeepCopyObject().(Pointer))
	}
	return copies
}
