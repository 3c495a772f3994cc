package logs

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Result says what came of reading.
type Result struct {
	Skips
	// Empty names the sources in which no record was found.
	Empty []string
}

// Files reads files, folders and, for "-", stdin, several at once. A name that ends in .gz is gunzipped.
// Only one call of found runs at a time.
func Files(paths []string, stdin io.Reader, found func(Entry)) (Result, error) {
	names, empty, err := listFiles(paths)
	if err != nil {
		return Result{}, err
	}
	var mu sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	result := Result{Empty: empty}
	for _, name := range names {
		readers.Go(func() error {
			records := 0
			skips, err := readFile(name, stdin, func(entry Entry) {
				mu.Lock()
				defer mu.Unlock()
				records++
				found(entry)
			})
			mu.Lock()
			defer mu.Unlock()
			if result.Add(skips); records == 0 {
				result.Empty = append(result.Empty, name)
			}
			return err
		})
	}
	err = readers.Wait()
	slices.Sort(result.Empty)
	return result, err
}

func listFiles(paths []string) (names, emptyFolders []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			names = append(names, path)
			continue
		}
		before := len(names)
		// The separator makes the walk follow a root that is a link.
		err := filepath.WalkDir(path+string(filepath.Separator), func(name string, _ fs.DirEntry, err error) error {
			if info, statErr := os.Stat(name); err == nil && statErr == nil && info.Mode().IsRegular() {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		if len(names) == before {
			emptyFolders = append(emptyFolders, path)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), emptyFolders, nil
}

func readFile(name string, log io.Reader, found func(Entry)) (skips Skips, err error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return skips, err
		}
		defer file.Close()
		log = file
	}
	if strings.HasSuffix(strings.ToLower(name), ".gz") {
		log, err = gzip.NewReader(log)
	}
	if err == nil {
		skips, err = Read(log, found)
	}
	if err != nil {
		return skips, fmt.Errorf("reading %s: %w", name, err)
	}
	return skips, nil
}
