package habits

import (
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Answer is one that the evidence may leave open.
type Answer int

// The answers, in order.
const (
	No Answer = iota
	Perhaps
	Yes
)

// Certainly turns a known fact into an Answer.
func Certainly(fact bool) Answer {
	if fact {
		return Yes
	}
	return No
}

// YesOrPerhaps is for a sign whose absence proves nothing.
func YesOrPerhaps(sign bool) Answer {
	return max(Certainly(sign), Perhaps)
}

// Keeping tells which fields of one object have live values that its owner keeps.
type Keeping struct {
	rules        []keepRule
	isAutoscaled Answer
}

type keepRule struct {
	fields *pattern.Paths
	when   policies.KeepCondition
}

// NewKeeping takes the rules of the policy that fit the object.
func NewKeeping(object *ownership.Object, owner *policies.Owner, isAutoscaled Answer) Keeping {
	keeping := Keeping{isAutoscaled: isAutoscaled}
	for _, keep := range owner.Applies.KeepsOn(object) {
		keeping.rules = append(keeping.rules, keepRule{fields: pattern.NewPaths(keep.Fields), when: keep.When})
	}
	return keeping
}

// IsEmpty reports whether the owner keeps nothing.
func (k Keeping) IsEmpty() bool {
	return len(k.rules) == 0
}

// Keeps takes whether the live object has the field, and whether the owner's manifest does.
func (k Keeping) Keeps(path ownership.Path, isSet bool, isSent Answer) (kept Answer) {
	for _, rule := range k.rules {
		if rule.fields.Covers(path) {
			kept = max(kept, k.meets(rule.when, isSet, isSent))
		}
	}
	return kept
}

func (k Keeping) meets(condition policies.KeepCondition, isSet bool, isSent Answer) Answer {
	switch {
	case condition == "", condition == policies.WhenAutoscaled && k.isAutoscaled == Yes:
		return Yes
	case !isSet:
		return No
	case condition == policies.WhenAutoscaled:
		return k.isAutoscaled
	case condition == policies.WhenUnsent:
		return Yes - isSent
	default:
		return Yes
	}
}
