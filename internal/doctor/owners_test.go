package doctor

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/policies"
)

func TestNoPersonIsSuggestedForAnOwner(t *testing.T) {
	const ci, dev = "system:serviceaccount:ci:deployer", "dev@example.com"
	for name, test := range map[string]struct {
		preset    string
		set, seen []string
		want      string
	}{
		"people run Helm":               {preset: "helm", seen: []string{dev, "alice"}, want: `^\[\{ok .*need not be set.*\{ +\}\}\]$`},
		"a pipeline runs it too":        {preset: "helm", seen: []string{dev, ci}, want: `policy.ownerUsers=\["helm=` + ci + `"\]`},
		"a person is set":               {preset: "helm", set: []string{dev}, seen: []string{dev}, want: `^\[\{warning .*deletes`},
		"a person borrows a name":       {preset: "kyma", seen: []string{dev}, want: `^\[\{warning .*do not make a person.*\{ +\}\}\]$`},
		"a controller has been set now": {preset: "kyma", set: []string{ci}, seen: []string{ci}, want: `^\[\{ok `},
	} {
		preset, err := policies.Load(test.preset)
		require.NoError(t, err)
		preset[0].Spec.Owner.Users = test.set
		e := installedBy(helmRelease)
		e.checkOwner(preset[0], test.seen)
		assert.Regexp(t, test.want, fmt.Sprint(e.checks), name)
	}
}
