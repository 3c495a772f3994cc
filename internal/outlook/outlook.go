// Package outlook says what a history predicts. A replay gathers the facts on
// each writer's part in each field, and the first rule that fits them gives the outlook.
package outlook

import (
	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Outlook is a claim that can turn out false, so each comes with its evidence.
type Outlook string

// The outlooks.
const (
	NotStored    Outlook = "not-stored"
	Fight        Outlook = "fight"
	Reclaimed    Outlook = "reclaimed"
	Resolved     Outlook = "resolved"
	Overrides    Outlook = "overrides"
	Shared       Outlook = "shared"
	Stays        Outlook = "stays"
	RestartsPods Outlook = "restarts-pods"
	Held         Outlook = "held"
	Unknown      Outlook = "unknown"
)

// rules are tried in order. Each returns its evidence, or "" if it does not fit.
var rules = []struct {
	outlook Outlook
	fits    func(*Case) string
}{
	{NotStored, notStored},
	{Fight, fight},
	{Reclaimed, reclaimed},
	{Resolved, resolved},
	{Unknown, inDoubt},
	{Overrides, overrides},
	{Shared, shared},
	{RestartsPods, restartsPods},
	{Stays, stays},
	{Held, held},
	{Unknown, unknown},
}

// Finding is a case and what it predicts.
type Finding struct {
	*Case
	Outlook  Outlook
	Evidence []string
}

// Of returns an object's findings, and the fields' histories, in which the replay has settled each write's fate.
// The policy may be nil: it only adds to records that do not say what the owner reverts.
func Of(object *history.Object, policy *policies.FieldPolicy) ([]Finding, []history.Field) {
	o, fields := newObjectFacts(object, policy), object.Fields
	cases := append(o.wholeCases(), o.fieldCases(fields)...)
	findings := make([]Finding, len(cases))
	for i, c := range cases {
		findings[i] = judge(c)
	}
	return mergeWholeMaps(findings), fields
}

func judge(c *Case) Finding {
	finding := Finding{Case: c}
	for _, rule := range rules {
		if evidence := rule.fits(c); evidence != "" {
			finding.Outlook, finding.Evidence = rule.outlook, append([]string{evidence}, caveats(c, rule.outlook)...)
			break
		}
	}
	return finding
}
