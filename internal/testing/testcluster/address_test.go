package testcluster_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func TestAFreeAddressIsGivenToNobodyElse(t *testing.T) {
	const firstEphemeralPort = 32768 // Linux's default; macOS starts higher.
	given := map[string]bool{}
	for range 500 {
		address, err := testcluster.FreeAddress()
		require.NoError(t, err)
		require.False(t, given[address], "%s was given twice", address)
		require.Less(t, int(netip.MustParseAddrPort(address).Port()), firstEphemeralPort)
		given[address] = true
	}
}
