package analysis

import (
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/habits"
)

// autoscalers are the users as which Kubernetes scales an object for a HorizontalPodAutoscaler.
var autoscalers = []string{
	"system:kube-controller-manager",
	"system:serviceaccount:kube-system:horizontal-pod-autoscaler",
	"system:serviceaccount:kube-system:kube-controller-manager",
}

// keeping knows of an autoscaler only if the write is that autoscaler's.
func (j *judgement) keeping() habits.Keeping {
	return habits.NewKeeping(j.before, &j.spec.Owner, habits.YesOrPerhaps(j.Scale != nil && pattern.Any(autoscalers, j.User)))
}

// keptOf does without the owner's manifest.
func keptOf(keeping habits.Keeping, path ownership.Path, isSet bool) Kept {
	switch keeping.Keeps(path, isSet, habits.Perhaps) {
	case habits.Yes:
		return AlwaysKept
	case habits.Perhaps:
		return PerhapsKept
	default:
		return ""
	}
}
