package render

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// stake is something that a user gives up by accepting a finding. It is worded to follow "Accept".
type stake string

const (
	loss           stake = "the loss"
	undoneRemoval  stake = "that the run puts back what someone has removed"
	keptDifference stake = "that these differences stay"
	unchecked      stake = "what could not be checked, if you know it to be right"
)

func stakeOf(finding preview.Finding) stake {
	switch {
	case finding.Verdict == preview.Unknown:
		return unchecked
	case finding.Verdict == preview.Leaves:
		return keptDifference
	case finding.Code == reason.CreatesAgain, finding.Code == reason.RestoresField:
		return undoneRemoval
	default:
		return loss
	}
}

// consentText names each of the stakes once, the gravest first.
func consentText(stakes []stake) string {
	var parts []string
	for _, one := range []stake{loss, undoneRemoval, keptDifference, unchecked} {
		if slices.Contains(stakes, one) {
			parts = append(parts, string(one))
		}
	}
	return "Accept " + strings.Join(parts, ", and ")
}
