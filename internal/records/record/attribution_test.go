package record

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestManyUsersAreCutAndThenNotComplete(t *testing.T) {
	attribution := &Attribution{UsersComplete: true}
	for n := range 200 {
		user := fmt.Sprint(n, strings.Repeat("u", 400))
		attribution.Users = append(attribution.Users, user)
		attribution.Writers = append(attribution.Writers, AuditedWriter{Actor: Actor{User: user, ImpersonatedBy: user}})
	}
	inventory := &analysis.Inventory{Policy: &policies.FieldPolicy{}}
	var attributions []*Attribution
	for n := range 20 {
		inventory.Entries = append(inventory.Entries, analysis.Entry{Manager: fmt.Sprint("manager-", n)})
		attributions = append(attributions, attribution)
	}
	r := OfInventory(inventory, attributions...)
	assert.Less(t, len(r.Line()), 16_000)
	assert.Len(t, r.Managers, 20)
	assert.False(t, r.Managers[0].UsersComplete)
	assert.Equal(t, TooManyUsers, r.Managers[0].UsersGap)
}
