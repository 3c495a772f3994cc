package scan

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestAnInventoryHasTheTimeAtWhichItsListBegan(t *testing.T) {
	var out strings.Builder
	began := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	require.NoError(t, Records{Out: &out}.Add(&Result{},
		Managed{Inventory: &analysis.Inventory{Policy: &policies.FieldPolicy{}}, Listed: began}))
	written, err := record.Decode([]byte(out.String()))
	require.NoError(t, err)
	assert.Equal(t, began, written.Time)
}
