package outlook

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

func TestStillPaused(t *testing.T) {
	pause := func(s *stage) teststage.Attempt { return s.Set(dev, ".metadata.labels.paused", "true") }
	for name, test := range map[string]struct {
		play func(*stage)
		want bool
	}{
		"after the last scan":        {func(s *stage) { s.Scan(); pause(s).Store() }, true},
		"created after the scan":     {func(s *stage) { s.Delete("owner").Store(); s.Scan(); s.Reconcile(); pause(s).Store() }, true},
		"only in a scan":             {func(s *stage) { pause(s).Store(); s.Scan(); forgetLog(s) }, true},
		"a refused pause":            {func(s *stage) { pause(s); later(); s.Scan() }, false},
		"resumed":                    {func(s *stage) { pause(s).Store(); s.Set(dev, ".metadata.labels.paused", nil).Store() }, false},
		"deleted":                    {func(s *stage) { pause(s).Store(); s.Scan(); s.Delete("dev").Store() }, false},
		"deleted by the owner, seen": {func(s *stage) { pause(s).Store(); s.Delete("owner").Store(); s.Scan() }, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := teststage.New(tree{"a": "1"})
			test.play(s)
			assert.Equal(t, test.want, PausedBy(objectsIn(t, slices.Collect(strings.Lines(s.Log())))[0]) != nil, name)
		})
	}
}
