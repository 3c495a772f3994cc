package doctor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/people"
	"github.com/fieldwatch/fieldwatch/policies"
)

// checkOwner takes the users who have written under the owner's name. It never suggests a person for an owner.
func (e *examination) checkOwner(policy *policies.FieldPolicy, seen []string) {
	owner := &policy.Resolved().Spec.Owner
	isPerson := people.IsPerson
	if owner.RunByPeople {
		isPerson = func(user string) bool { return !people.IsServiceAccount(user) }
	}
	var persons, programs []string
	for _, user := range seen {
		switch {
		case owner.HasUser(user):
		case isPerson(user):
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
		e.say(OK, "owners", "", "%s has its owner's users set, and nobody else was seen under the owner's name.", policy.Name)
	default:
		e.say(Warning, "owners", "",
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
	e.say(Warning, "owners", "", "%s has %s as its owner's user, which looks like a person. %s",
		policy.Name, strings.Join(persons, ", "), unlogged)
}

func (e *examination) checkPeopleSeen(policy *policies.FieldPolicy, persons []string) {
	owner := &policy.Resolved().Spec.Owner
	names := strings.Join(persons, ", ")
	switch {
	case len(persons) == 0:
	case !owner.RunByPeople:
		e.say(Warning, "owners", "",
			"%s wrote under the name of %s's owner, and looks like a person. "+
				"Ask why, and do not make a person the owner's user.", names, policy.Name)
	case len(owner.Users) > 0:
		e.say(Warning, "owners", "", "%s ran %s's owner without being its user, which is logged as wrong-user.", names, policy.Name)
	default:
		e.say(OK, "owners", "",
			"%s ran %s's owner. People need not be set as its users: the manager name tells the owner's writes from their other writes.",
			names, policy.Name)
	}
}

func (e *examination) ownerRemedy(policy *policies.FieldPolicy, users []string) string {
	if policy.UID != "" {
		return "kubectl edit fieldpolicy " + policy.Name + "   # add the user to spec.owner.users"
	}
	values := slices.Clone(e.ownerUsers)
	for _, user := range users {
		values = append(values, policy.Name+"="+user)
	}
	encoded, _ := json.Marshal(values) // Strings always encode.
	return e.helmUpgrade("--set-json", printable.Shell("policy.ownerUsers="+string(encoded)))
}
