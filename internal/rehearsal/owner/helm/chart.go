package helm

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// chartFiles are those of a chart and of its subcharts, by their paths, as in shop/charts/db/values.yaml.
type chartFiles map[string][]byte

// maxChartBytes is Helm's own limit.
const maxChartBytes = 100 << 20

// locatingFlags tell Helm where a chart comes from.
var locatingFlags = strings.Fields(`--ca-file --cert-file --devel --insecure-skip-tls-verify --key-file --pass-credentials --password
	--plain-http --registry-config --repo --repository-cache --repository-config --username --version`)

func (a *Arguments) hasLocalChart() bool {
	_, err := os.Stat(a.Chart())
	return err == nil && len(a.Values("--repo")) == 0
}

// readChart has Helm make an archive of the chart, so that it has the very files that Helm sees.
func (d DryRun) readChart(ctx context.Context) (chartFiles, error) {
	chart := d.Arguments.Chart()
	isLocal := d.Arguments.hasLocalChart()
	if info, err := os.Stat(chart); isLocal && err == nil && !info.IsDir() {
		return readArchive(chart)
	}
	folder, err := os.MkdirTemp("", "fieldwatch-chart-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	words := []string{"package", "--destination=" + folder, chart}
	if !isLocal {
		words = append([]string{"pull", "--destination=" + folder, chart}, d.Arguments.only(locatingFlags...)...)
	}
	if _, _, err := d.call(ctx, words...); err != nil {
		return nil, err
	}
	archives, _ := os.ReadDir(folder) // It has just been made.
	if len(archives) == 0 {
		return nil, errors.New("helm " + words[0] + " has not given an archive")
	}
	return readArchive(filepath.Join(folder, archives[0].Name()))
}

func readArchive(name string) (chartFiles, error) {
	archive, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	files, room := chartFiles{}, int64(maxChartBytes)
	return files, files.add(archive, "", &room)
}

func (files chartFiles) add(archive io.Reader, folder string, room *int64) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if *room -= header.Size; *room < 0 {
			return errors.New("the chart is larger than the limit of 100 MiB")
		}
		name := path.Join(folder, header.Name)
		if path.Ext(name) == ".tgz" && path.Base(path.Dir(name)) == "charts" {
			err = files.add(entries, path.Dir(name), room)
		} else {
			files[name], err = io.ReadAll(entries)
		}
		if err != nil {
			return err
		}
	}
}

var (
	templatesFolder = regexp.MustCompile(`^[^/]+/(charts/[^/]+/)*templates/`)
	manifestFile    = regexp.MustCompile(`(?i)\.(ya?ml|json)$`)
)

// crds returns the files of the crds folders as `helm template` prints them, but with those of disabled subcharts.
func (files chartFiles) crds() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if crdsFolder.MatchString(name) && manifestFile.MatchString(name) {
			fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", name, files[name])
		}
	}
	return text.String()
}

func (files chartFiles) anyTemplateHas(text *regexp.Regexp) bool {
	for name, content := range files {
		if templatesFolder.MatchString(name) && text.Match(content) {
			return true
		}
	}
	return false
}
