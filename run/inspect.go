package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"
)

// Plan is the run that a folder is wanted for.
type Plan struct {
	// Manifest gives the text of run.toml. It has a key named format.
	Manifest func() ([]byte, error)
	// Compare sets the plan against the manifest of the run in a folder.
	Compare func(manifest []byte) (Comparison, error)
}

// Comparison is how a plan stands to a stored run.
type Comparison struct {
	Differences []string // that make it another run
	Raised      bool     // it is that run, with a larger budget
	Supersedes  bool     // it takes that run's place, and starts afresh
}

// Why a folder cannot take a run.
var (
	ErrDifferent = errors.New("a different run")
	ErrInUse     = errors.New("in use by another tipster")
)

// Finished gives the text of result.json if dir holds a finished run of plan, and nil if plan could
// start or carry on there. It leaves the folder as it was.
func Finished(dir string, plan Plan) ([]byte, error) {
	found, err := inspect(dir, plan)
	if found.result != nil || err != nil {
		return found.result, err
	}
	if err := checkWritable(dir); err != nil {
		return nil, err
	}
	if !Has(dir, lockFile) {
		return nil, nil
	}
	held, err := Lock(dir)
	if err != nil {
		return nil, err
	}
	return nil, held.Unlock()
}

// standing is how far a folder has got with a plan.
type standing struct {
	Comparison
	result    []byte // if it has finished
	resumable bool
}

func inspect(dir string, plan Plan) (found standing, err error) {
	path := filepath.Join(dir, ManifestFile)
	manifest, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, checkEmpty(dir)
	}
	if err != nil {
		return found, fmt.Errorf("%s cannot hold a run: %w; choose another --out", dir, err)
	}
	if err := CheckFormat(manifest); err != nil {
		return found, fmt.Errorf("%s: %w", path, err)
	}
	if found.Comparison, err = plan.Compare(manifest); err != nil {
		return found, fmt.Errorf("%s is damaged: %w; choose another --out", path, err)
	}
	finished := Has(dir, ResultFile) && !found.Supersedes
	found.resumable = Has(dir, JournalFile) && !found.Supersedes
	if found.Raised && finished && !found.resumable {
		found.Differences = append(found.Differences, "it had a smaller budget, and has no checkpoint to carry on from")
	}
	if len(found.Differences) > 0 {
		return found, fmt.Errorf("%s holds %w: %s. %s", dir, ErrDifferent, strings.Join(found.Differences, "; "), wayOut(dir, plan))
	}
	if finished && !found.Raised {
		found.result, err = os.ReadFile(filepath.Join(dir, ResultFile))
	}
	return found, err
}

// wayOut says what to do about a folder that holds a different run.
func wayOut(dir string, plan Plan) string {
	for _, earlier := range Earlier(dir) {
		if found, _ := inspect(earlier, plan); found.result != nil {
			return "The run that you ask for is finished, in " + earlier
		}
	}
	return "Choose another --out, or remove that folder"
}

// CheckFormat refuses a manifest that is not a run's, or that a newer tipster wrote.
func CheckFormat(manifest []byte) error {
	var header struct {
		Format int `toml:"format"`
	}
	switch err := toml.Unmarshal(manifest, &header); {
	case err != nil:
		return fmt.Errorf("this is not a run's manifest (%w); choose another --out", err)
	case header.Format < 1:
		return errors.New("this is not a run's manifest, for it names no format; choose another --out")
	case header.Format > Format:
		return fmt.Errorf("the run has format %d, and this tipster reads up to %d; upgrade tipster", header.Format, Format)
	}
	return nil
}

// checkEmpty allows only what is left when a run is discarded, or is killed before it writes its manifest.
func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		name := entry.Name()
		if name != lockFile && name != earlierDir && !strings.HasPrefix(name, asidePrefix) && !strings.HasPrefix(name, "."+ManifestFile) {
			return fmt.Errorf("%s holds %s and is not a run; give --out a new or empty folder", dir, name)
		}
	}
	return err
}

// checkWritable writes in dir, or in the nearest folder above it that exists. Permissions alone do
// not tell, on a read-only mount or for root.
func checkWritable(dir string) error {
	nearest := filepath.Clean(dir)
	for !exists(nearest) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	probe, err := os.MkdirTemp(nearest, "."+ManifestFile) // a name that checkEmpty allows
	if NoRoom(err) {
		return AdviseRoom(err)
	}
	if err != nil {
		return fmt.Errorf("%s cannot hold a run, as nothing can be written in %s (%w); choose another --out", dir, nearest, cmp.Or(errors.Unwrap(err), err))
	}
	return os.Remove(probe)
}

// Lock makes a folder if need be, and keeps any other tipster out of it.
func Lock(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("%w; choose another --out", err)
	}
	held := flock.New(filepath.Join(dir, lockFile))
	locked, err := held.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("%s is %w; wait for it, or choose another --out", dir, ErrInUse)
	}
	return held, nil
}
