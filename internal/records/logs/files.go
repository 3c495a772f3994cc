package logs

import (
	"compress/gzip"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fieldwatch/fieldwatch/internal/input/folder"
)

// Files reads files, folders and, for "-", stdin, several at once. A name that ends in .gz is gunzipped.
// Only one call of found runs at a time.
func Files(paths []string, stdin io.Reader, found func(FoundRecord)) Result {
	var mu sync.Mutex
	return EachFile(paths, stdin, func(log io.Reader) (records int, skips Skips, err error) {
		skips, err = Read(log, func(entry FoundRecord) {
			mu.Lock()
			defer mu.Unlock()
			records++
			found(entry)
		})
		return records, skips, err
	})
}

// ReadFunc reads one log, and says how much it found there.
type ReadFunc func(log io.Reader) (found int, skips Skips, err error)

// EachFile opens what Files opens, and calls read for several files at once.
func EachFile(paths []string, stdin io.Reader, read ReadFunc) Result {
	var result Result
	var mu sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range listFiles(paths, &result) {
		readers.Go(func() error {
			found, skips, err := readFile(name, stdin, read)
			mu.Lock()
			defer mu.Unlock()
			result.Add(skips)
			result.addSource(name, found, err)
			return nil
		})
	}
	_ = readers.Wait() // The result has each failure.
	result.sort()
	return result
}

func listFiles(paths []string, result *Result) (names []string) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" || err != nil || !info.IsDir() {
			names = append(names, path)
			continue
		}
		listing := folder.List(path, func(string) bool { return true })
		for _, fault := range listing.Faults {
			result.addSource(fault.Path, 0, fault.Err)
		}
		if len(listing.Files) == 0 {
			result.addSource(path, 0, nil)
		}
		names = append(names, listing.Files...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readFile(name string, stdin io.Reader, read ReadFunc) (int, Skips, error) {
	if name == "-" {
		return read(stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return 0, Skips{}, err
	}
	defer file.Close()
	if !strings.HasSuffix(strings.ToLower(name), ".gz") {
		return read(file)
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return 0, Skips{}, err
	}
	return read(unzipped)
}
