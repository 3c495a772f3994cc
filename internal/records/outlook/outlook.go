// Package outlook says what a history predicts.
//
// A fold turns a field's steps into states (state.go, with writes.go and scans.go). A case is one
// writer's stretch of those states (case.go). Each rule is a question about a case, in a file named after
// its outlook, and the first that fits decides. Last, the findings on items and maps are merged (merge.go).
package outlook

import (
	"github.com/fieldwatch/fieldwatch/internal/records/history"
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
	{outlook: NotStored, fits: notStored},
	{outlook: Fight, fits: componentsFight},
	{outlook: Resolved, fits: movedOnce},
	{outlook: Fight, fits: fight},
	{outlook: Reclaimed, fits: reclaimed},
	{outlook: Resolved, fits: resolved},
	{outlook: Unknown, fits: inDoubt},
	{outlook: Unknown, fits: ownerFails},
	{outlook: Unknown, fits: mayBeKept},
	{outlook: Overrides, fits: overrides},
	{outlook: Shared, fits: shared},
	{outlook: Resolved, fits: rolloutRestart},
	{outlook: RestartsPods, fits: restartsPods},
	{outlook: Stays, fits: stays},
	{outlook: Held, fits: held},
	{outlook: Unknown, fits: unknown},
}

// Prediction is a case and what it predicts.
type Prediction struct {
	*Case
	Outlook  Outlook
	Evidence []string
}

// Of returns an object's findings. The policy may be nil: it only adds to records that do not say what the owner reverts.
func Of(source *history.ObjectHistory, policy *policies.FieldPolicy) (findings []Prediction) {
	o := newObject(source, policy)
	for _, c := range o.wholeCases() {
		findings = append(findings, judge(c))
	}
	for _, field := range o.Fields {
		for _, c := range o.casesOf(field) {
			findings = append(findings, judge(c))
		}
	}
	return mergeMaps(mergeItems(findings))
}

func judge(c *Case) Prediction {
	finding := Prediction{Case: c}
	for _, rule := range rules {
		if evidence := rule.fits(c); evidence != "" {
			finding.Outlook = rule.outlook
			finding.Evidence = append([]string{evidence}, caveats(c, rule.outlook)...)
			break
		}
	}
	return finding
}
