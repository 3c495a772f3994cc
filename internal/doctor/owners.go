package doctor

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/records/people"
	"github.com/fieldwatch/fieldwatch/policies"
)

func (e *examination) checkOwners(inUse map[string]*policies.FieldPolicy, latest heartbeats, readErr error) {
	if readErr != nil {
		e.say(Unknown, "owners", noRemedy, "Could not read the heartbeats, which name the owners' users: %v", readErr)
	}
	if len(latest.podsBehind(e.installed.Digest)) > 0 {
		e.say(Warning, "owners", noRemedy, "They are checked once each pod has taken up the chart's policies and users.")
		return
	}
	if len(latest) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(inUse)) {
		e.checkOwner(inUse[name], latest.usersOf(name))
	}
}

// checkOwner takes the users who have written under the owner's name. It never suggests a person for an owner.
func (e *examination) checkOwner(policy *policies.FieldPolicy, seen []string) {
	owner := &policy.Resolved().Spec.Owner
	var persons, programs []string
	for _, user := range seen {
		switch {
		case owner.HasUser(user):
		case !people.SuitsAsOwner(user, owner.RunByPeople):
			persons = append(persons, user)
		default:
			programs = append(programs, user)
		}
	}
	before := len(e.checks)
	e.checkPeopleAsOwner(policy, slices.DeleteFunc(slices.Clone(owner.Users), func(user string) bool { return !people.IsPerson(user) }))
	e.checkPeopleSeen(policy, persons)
	if len(programs) > 0 {
		e.say(Warning, "owners", e.ownerRemedy(policy, programs),
			"%s wrote under the name of %s's owner, and is not set as its user. Anyone can use that name, so check before you set it.",
			strings.Join(programs, ", "), policy.Name)
	}
	switch {
	case len(e.checks) > before:
	case len(owner.Users) > 0:
		e.say(OK, "owners", noRemedy, "%s has its owner's users set, and nobody else was seen under the owner's name.", policy.Name)
	default:
		e.say(Warning, "owners", noRemedy,
			"%s has no owner's user set, so anyone can pass as the owner. "+
				"None has been seen yet; check again after the owner has reconciled.", policy.Name)
	}
}

func (e *examination) checkPeopleAsOwner(policy *policies.FieldPolicy, persons []string) {
	if len(persons) == 0 {
		return
	}
	unlogged := "None of their writes is logged as unexpected."
	if policy.Resolved().Spec.Owner.RunByPeople {
		unlogged = "Their kubectl edits are still logged, but their deletes carry no name, and pass as the owner's."
	}
	e.say(Warning, "owners", noRemedy, "%s has %s as its owner's user, which looks like a person. %s",
		policy.Name, strings.Join(persons, ", "), unlogged)
}

func (e *examination) checkPeopleSeen(policy *policies.FieldPolicy, persons []string) {
	owner := &policy.Resolved().Spec.Owner
	names := strings.Join(persons, ", ")
	switch {
	case len(persons) == 0:
	case !owner.RunByPeople:
		e.say(Warning, "owners", e.forgetRemedy(),
			"%s wrote under the name of %s's owner, and looks like a person. "+
				"Ask why, and do not make a person the owner's user.", names, policy.Name)
	case len(owner.Users) > 0:
		e.say(Warning, "owners", e.forgetRemedy(),
			"%s has run the tool of the policy %s, and is not among its users. While those are set, such a run is logged as wrong-user.",
			names, policy.Name)
	default:
		e.say(OK, "owners", noRemedy,
			"%s has run the tool of the policy %s. People need not be set as its users. Their kubectl edits raise alerts, "+
				"but their deletes look like the owner's, and raise none.",
			names, policy.Name)
	}
}

func (e *examination) ownerRemedy(policy *policies.FieldPolicy, users []string) Remedy {
	if policy.UID != "" {
		return run("kubectl edit fieldpolicy " + policy.Name + "   # add the user to spec.owner.users")
	}
	values := slices.Clone(e.installed.OwnerUsers)
	for _, user := range users {
		values = append(values, policy.Name+"="+user)
	}
	encoded, _ := json.Marshal(values) // Strings always encode.
	return e.set(value{flag: "--set-json", key: "policy.ownerUsers", text: string(encoded)})
}

// forgetRemedy ends a warning that has been looked into.
func (e *examination) forgetRemedy() Remedy {
	if e.deployment == nil {
		return noRemedy
	}
	return e.kubectl("edit configmap " + e.deployment.Name + "-owner-users   # if that is settled, remove the user's key")
}
