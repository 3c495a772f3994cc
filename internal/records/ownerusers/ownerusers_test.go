package ownerusers

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

var klm = Use{Policy: "kyma", Manager: "applier", User: "klm"}

func TestAUserIsForgottenOnlyOnceItWasShared(t *testing.T) {
	set := NewSet()
	assert.True(t, set.Add(klm))
	set.SetShared(nil)
	assert.Equal(t, []Use{klm}, set.Unshared())

	set.SetShared([]Use{klm})
	assert.Empty(t, set.Unshared())
	assert.True(t, set.HasUser("kyma", "klm"))
	assert.False(t, set.HasUser("helm", "klm"))

	set.SetShared(nil)
	assert.False(t, set.HasUser("kyma", "klm"))
}

func TestAFullSetDoesNotClaimToKnowTheOwner(t *testing.T) {
	set := NewSet()
	set.Add(klm)
	assert.True(t, set.HasUsersOf("kyma", "applier"))
	for n := range maxUses {
		set.Add(Use{Policy: "kyma", Manager: "applier", User: strconv.Itoa(n)})
	}
	assert.Len(t, set.All(), maxUses)
	assert.False(t, set.HasUsersOf("kyma", "applier"))
	assert.True(t, set.HasUser("kyma", "klm"))
}
