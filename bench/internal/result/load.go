package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile holds some 100,000 timings.
const maxFile = 64 << 20

// Load reads a run that was saved as JSON.
func Load(path string) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading a saved run: %w", err)
	}
	defer func() { _ = file.Close() }()
	run, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("reading the saved run %s: %w", path, err)
	}
	return run, nil
}

func decode(r io.Reader) (*Run, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFile {
		return nil, fmt.Errorf("it is over %d MiB, which no run is", maxFile>>20)
	}
	// Another version's fields may have other types, so its number counts for more than an error.
	run := new(Run)
	err = json.Unmarshal(text, run)
	switch {
	case run.Format == Format && run.Version > Version:
		return nil, fmt.Errorf("it has format version %d, and this bench reads version %d: use a newer one", run.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("it is not the JSON that bench --json writes: %w", err)
	case run.Format != Format || run.Version != Version:
		return nil, errors.New("it lacks the format and version that bench --json writes")
	}
	return run, run.validate()
}

var caseName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

func (r *Run) validate() error {
	seen := map[Key]bool{}
	for i, t := range r.Timings {
		switch {
		case !caseName.MatchString(t.Case):
			return fmt.Errorf("timing %d has %q for its case, which is not the name of one", i+1, t.Case)
		case t.Ranks < 1 || t.Bytes < 0 || t.Median < 1e-9 || t.Median > 1e15:
			return fmt.Errorf("timing %d, of %s, has no usable ranks, bytes or median_us", i+1, t.Case)
		case seen[t.Key]:
			return fmt.Errorf("timing %d, of %s, repeats an earlier one", i+1, t.Case)
		}
		seen[t.Key] = true
	}
	return nil
}
