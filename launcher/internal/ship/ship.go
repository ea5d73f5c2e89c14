// Package ship brings a program to another host, unless the host has that build already.
package ship

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
)

const pieceSize = 256 << 10

// A Parcel is a file on the coordinator's host. One with no Path ends the offers.
type Parcel struct {
	Path   string
	Size   int64
	Digest [sha256.Size]byte
	// Command is a name for the host to look up in its own PATH first, as it should for sh or python3.
	Command string
}

// An answer has a Path once the host has the parcel, and neither field if it wants it sent.
type answer struct{ Path, Error string }

// A Catalog weighs each file once, however many hosts get it. Its zero value is ready.
type Catalog struct{ parcels sync.Map }

// Parcel describes the file at path.
func (c *Catalog) Parcel(path string) (Parcel, error) {
	weighed, _ := c.parcels.LoadOrStore(path, sync.OnceValues(func() (Parcel, error) { return weigh(path) }))
	return weighed.(func() (Parcel, error))()
}

func weigh(path string) (Parcel, error) {
	file, err := os.Open(path)
	if err != nil {
		return Parcel{}, err
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return Parcel{Path: path, Size: size, Digest: [sha256.Size]byte(digest.Sum(nil))}, err
}

// Offer returns the parcel's path on the other host. It sends the file if the host asks for it and
// mayTravel, the result of checking that it can run there, is nil.
func Offer(wire control.Wire, parcel Parcel, mayTravel error) (string, error) {
	if err := wire.Encode(parcel); err != nil {
		return "", err
	}
	path, err := readAnswer(wire)
	if err != nil || path != "" {
		return path, err
	}
	if mayTravel != nil {
		return "", mayTravel
	}
	if err := parcel.CopyTo(pieceWriter{wire}); err != nil {
		return "", err
	}
	return readAnswer(wire)
}

// Finish ends the offers.
func Finish(wire control.Wire) error { return wire.Encode(Parcel{}) }

// CopyTo writes exactly Size bytes of the file.
func (p Parcel) CopyTo(w io.Writer) error {
	file, err := os.Open(p.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	n, err := io.CopyBuffer(w, io.LimitReader(file, p.Size), make([]byte, pieceSize))
	if err == nil && n < p.Size {
		err = errChanged(p)
	}
	return err
}

func errChanged(p Parcel) error {
	return errors.New(filepath.Base(p.Path) + " changed while it was being sent: try again")
}

type pieceWriter struct{ control.Wire }

func (w pieceWriter) Write(piece []byte) (int, error) { return len(piece), w.Encode(piece) }

func readAnswer(wire control.Wire) (path string, err error) {
	var a answer
	if err = wire.Decode(&a); err == nil && a.Error != "" {
		err = errors.New(a.Error)
	}
	return a.Path, err
}
