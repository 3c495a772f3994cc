package analysis

import (
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/policies"
)

// autoscalers are the users as which Kubernetes scales an object for a HorizontalPodAutoscaler.
var autoscalers = []string{
	"system:kube-controller-manager",
	"system:serviceaccount:kube-system:horizontal-pod-autoscaler",
	"system:serviceaccount:kube-system:kube-controller-manager",
}

// keeping tells which fields of one object its owner keeps.
type keeping struct {
	rules []policies.Keep
	// isAutoscaled is true when the write itself shows that an autoscaler targets the object.
	isAutoscaled bool
}

func (j *judgement) keeping() keeping {
	return keeping{rules: j.spec.Owner.Applies.KeepsOn(j.before), isAutoscaled: j.Scale != nil && pattern.Any(autoscalers, j.User)}
}

// of takes no change for a field that is only held.
func (k keeping) of(path ownership.Path, change Change) (kept Kept) {
	for _, rule := range k.rules {
		switch {
		case !pattern.NewPaths(rule.Fields).Covers(path):
		case rule.When == "", rule.When == policies.WhenAutoscaled && k.isAutoscaled:
			return AlwaysKept
		case change == Removed:
		case rule.When == policies.WhenSet:
			return AlwaysKept
		default:
			kept = PerhapsKept
		}
	}
	return kept
}
