package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/rawjson"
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
	for _, path := range paths {
		if path == "-" {
			f.note("standard input", Read(f.Stdin, visit))
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			f.readFolder(path, visit)
		} else {
			f.note(path, f.readFile(path, visit))
		}
	}
}

func (f Files) note(name string, err error) {
	if err != nil {
		f.Failed(name, err)
	}
}

func (f Files) readFolder(root string, visit func(rawjson.Value)) {
	files := 0
	// The separator makes the walk follow a root that is a link. Each fault is noted on the way.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))) {
			files++
			err = f.readFile(path, visit)
		}
		f.note(path, err)
		return nil
	})
	if files == 0 {
		f.Failed(root, errors.New("has no .yaml, .yml or .json files"))
	}
}

func (f Files) readFile(path string, visit func(rawjson.Value)) error {
	f.Opening(path)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return errFileTooLarge
	}
	return Read(file, visit)
}
