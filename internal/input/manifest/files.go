package manifest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/folder"
)

// Files reads files, folders, and standard input for "-".
type Files struct {
	Stdin io.Reader
	// Opening is told each file's name, and Failed each fault. Reading carries on after one.
	Opening func(name string)
	Failed  func(name string, err error)
}

// Read calls visit with each object under the paths.
func (f Files) Read(paths []string, visit func(rawjson.Value)) {
	f.Each(paths, func(source io.Reader) error { return Read(source, visit) })
}

// Each calls read with each file under the paths.
func (f Files) Each(paths []string, read func(io.Reader) error) {
	for _, path := range paths {
		if path == "-" {
			f.note("standard input", read(f.Stdin))
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			f.readFolder(path, read)
		} else {
			f.note(path, f.readFile(path, read))
		}
	}
}

func (f Files) note(name string, err error) {
	if err != nil {
		f.Failed(name, err)
	}
}

func (f Files) readFolder(root string, read func(io.Reader) error) {
	listing := folder.List(root, func(name string) bool {
		return slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
	})
	for _, fault := range listing.Faults {
		f.Failed(fault.Path, fault.Err)
	}
	for _, path := range listing.Files {
		f.note(path, f.readFile(path, read))
	}
	if len(listing.Files) == 0 {
		f.Failed(root, errors.New("has no .yaml, .yml or .json files"))
	}
}

func (f Files) readFile(path string, read func(io.Reader) error) error {
	f.Opening(path)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return errFileTooLarge
	}
	return read(file)
}
