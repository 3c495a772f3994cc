package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportsPointDownTheArchitecturesTable(t *testing.T) {
	const module = "github.com/fieldwatch/fieldwatch/"
	page, err := os.ReadFile("../../docs/architecture.md")
	require.NoError(t, err)
	table, _, _ := strings.Cut(string(page), "\n## The path")
	rows := regexp.MustCompile("(?m)^\\| `([^|]*)` \\|").FindAllStringSubmatch(table, -1)
	rowOf := func(path string) int {
		return slices.IndexFunc(rows, func(row []string) bool {
			return slices.ContainsFunc(strings.Split(row[1], "`, `"), func(folder string) bool {
				return strings.HasPrefix(path+"/", module+folder+"/")
			})
		})
	}

	listing, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`).Output()
	require.NoError(t, err)
	require.Contains(t, string(listing), module+"webhook ")
	for line := range strings.Lines(string(listing)) {
		paths := slices.DeleteFunc(strings.Fields(line), func(path string) bool { return !strings.HasPrefix(path, module) })
		for _, imported := range paths {
			assert.GreaterOrEqual(t, rowOf(imported), max(rowOf(paths[0]), 0), "%s imports %s", paths[0], imported)
		}
	}
}
