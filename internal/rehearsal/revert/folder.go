package revert

import (
	"cmp"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/edit"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// folderSchema is the version of a folder's format. A folder of the first has no folder.json, and needs only its own undo.sh.
const folderSchema = 2

const (
	indexFile    = "folder.json"
	editSuffix   = ".edit.json"
	undoneSuffix = ".undone"
)

// FindProgram is a few lines of sh that set $fieldwatch, or say that it is missing.
const FindProgram = `fieldwatch=$(command -v fieldwatch || command -v kubectl-fieldwatch) || {
  echo "This script needs fieldwatch on the PATH. Nothing was changed." >&2
  exit 2
}
`

const undoScript = "#!/bin/sh\n# Puts back what a revert changed. Arguments, such as --context, say how to connect.\n" +
	FindProgram + `exec "$fieldwatch" revert --yes --undo "$(dirname -- "$0")" "$@"` + "\n"

// Folder is what a revert has saved.
type Folder struct {
	Schema    int     `json:"schema"`
	ClusterID string  `json:"clusterID,omitzero"`
	Saved     []Saved `json:"-"`
}

// Saved is an object as it was before its first write, and the edit that was then to be made. They are N.json and N.edit.json.
type Saved struct {
	Object *unstructured.Unstructured
	Edit   *edit.Edit
	// Basis is that of the plan.
	Basis owner.Basis

	// stem is the path of those files, less their endings.
	stem string
}

// editFile is what N.edit.json has.
type editFile struct {
	*edit.Edit
	Basis *owner.Basis `json:"basis,omitzero"`
}

// markUndone keeps a second undo from bringing back an edit that the owner has reset since. A folder that cannot be written goes without.
func (s Saved) markUndone() {
	_ = os.WriteFile(s.stem+undoneSuffix, nil, 0o600)
}

func (s Saved) isUndone() bool {
	_, err := os.Stat(s.stem + undoneSuffix)
	return err == nil
}

// Open reads a whole folder, so that a damaged one changes nothing.
func Open(path string) (*Folder, error) {
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	folder := &Folder{}
	switch err := readJSON(filepath.Join(path, indexFile), folder); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s has no %s, so `fieldwatch revert` did not make it. If it has an undo.sh, run that with sh", path, indexFile)
	case err != nil:
		return nil, err
	case folder.Schema != folderSchema:
		return nil, fmt.Errorf("%s has the format %d, and this fieldwatch reads %d", path, folder.Schema, folderSchema)
	}
	for _, file := range files {
		number, isEdit := strings.CutSuffix(file.Name(), editSuffix)
		if !isEdit || strings.HasPrefix(number, ".") {
			continue
		}
		stem := filepath.Join(path, number)
		saved := Saved{Object: &unstructured.Unstructured{}, Edit: &edit.Edit{}, stem: stem}
		if err := cmp.Or(readJSON(stem+".json", saved.Object), readJSON(stem+editSuffix, &editFile{saved.Edit, &saved.Basis})); err != nil {
			return nil, err
		}
		if saved.Edit.UID != saved.Object.GetUID() {
			return nil, fmt.Errorf("%s.json is not the object that %[1]s%s is about", stem, editSuffix)
		}
		folder.Saved = append(folder.Saved, saved)
	}
	return folder, nil
}

func readJSON(path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := manifest.DecodeJSON(file, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// newFolder is made when its first object is added. Only its user can read it. It is safe to share.
type newFolder struct {
	within, clusterID string
	onMade            func(path string)

	mutex       sync.Mutex
	path        string
	added, kept int
}

// add returns the path of the object's files, less their endings. The edit is written last, so a folder never has one without its copy.
func (f *newFolder) add(saved Saved) (stem string, err error) {
	stem, err = f.nextStem()
	if err != nil {
		return "", err
	}
	if err := writeJSON(stem+".json", saved.Object); err != nil {
		return stem, err
	}
	return stem, writeJSON(stem+editSuffix, editFile{saved.Edit, &saved.Basis})
}

func (f *newFolder) nextStem() (_ string, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.path == "" {
		if f.path, err = f.make(); err != nil {
			return "", err
		}
		f.onMade(f.path)
	}
	f.added++
	f.kept++
	return filepath.Join(f.path, strconv.Itoa(f.added)), nil
}

func (f *newFolder) make() (string, error) {
	path := filepath.Join(f.within, "fieldwatch-saved."+cryptorand.Text()[:6])
	if err := os.Mkdir(path, 0o700); err != nil {
		return "", err
	}
	indexErr := writeJSON(filepath.Join(path, indexFile), Folder{Schema: folderSchema, ClusterID: f.clusterID})
	if err := cmp.Or(indexErr, writeFile(filepath.Join(path, "undo.sh"), []byte(undoScript))); err != nil {
		return "", errors.Join(err, os.RemoveAll(path))
	}
	return path, nil
}

// remove takes out an object that is known not to have been written to. A copy that stays does no harm.
func (f *newFolder) remove(stem string) {
	_, _ = os.Remove(stem+editSuffix), os.Remove(stem+".json")
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.kept--
}

// close removes a folder without objects, and returns the path of any other.
func (f *newFolder) close() string {
	if f.kept == 0 && f.path != "" && os.RemoveAll(f.path) == nil {
		return ""
	}
	return f.path
}

func writeJSON(path string, content any) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return writeFile(path, append(text, '\n'))
}

// writeFile returns once the file is on disk. Whenever the program is killed, the file is whole or absent.
func writeFile(path string, text []byte) error {
	file, err := os.OpenFile(path+".part", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
