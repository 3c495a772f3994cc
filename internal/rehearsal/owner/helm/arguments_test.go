package helm

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkThatItIsADryRun parses what Helm would get as Helm does.
func checkThatItIsADryRun(t *testing.T, words []string) {
	arguments, err := ParseArguments(words)
	if err != nil {
		return
	}
	flags := pflag.NewFlagSet("upgrade", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	dryRun, output := flags.String("dry-run", "none", ""), flags.StringP("output", "o", "table", "")
	flags.Lookup("dry-run").NoOptDefVal = "unset"
	flags.StringP("values", "f", "", "")
	flags.String("description", "", "")
	flags.String("newer", "", "")
	flags.BoolP("install", "i", false, "")
	if flags.Parse(slices.Concat(dryRunFlags, arguments.words(overruled...))) == nil {
		assert.Equal(t, "server json", *dryRun+" "+*output, "%q", words)
	}
}

func TestNoArgumentsMakeItUpgrade(t *testing.T) {
	pieces := strings.Fields("shop -- - --dry-run --dry-run=none --dry-run=false none --description --newer " +
		"-f -i -if -io -oyaml --output --install=")
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var words []string
		for range random.IntN(7) {
			words = append(words, pieces[random.IntN(len(pieces))])
		}
		checkThatItIsADryRun(t, words)
	}
}

func TestTheFlagsThatChangeARun(t *testing.T) {
	for line, want := range map[string]Flags{
		"shop ./chart --force":                                 {Replaces: true},
		"--force-replace=true shop ./chart --no-hooks":         {Replaces: true, SkipsHooks: true},
		"shop ./chart --force --force=false --force-conflicts": {ForcesConflicts: true},
		"-in ns shop ./chart --description --force":            {},
		"-f a.yaml --take-ownership -- shop ./chart":           {TakesOwnership: true},
		"--set a=b --wait --create-namespace --skip-crds shop": {CreatesNamespace: true, SkipsCRDs: true},
	} {
		arguments, err := ParseArguments(strings.Fields(line))
		require.NoError(t, err)
		assert.Equal(t, want, arguments.flags(), line)
		assert.Equal(t, "shop", arguments.Release(), line)
	}
	_, err := ParseArguments([]string{"shop", "./chart", "--description"})
	assert.ErrorContains(t, err, "--description needs a value")
}
