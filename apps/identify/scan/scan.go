// Package scan reads scanned images as grey levels.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg" // registers a format
	_ "image/png"  // registers a format
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"  // registers a format
	_ "golang.org/x/image/tiff" // registers a format
)

const (
	// MaxSide is the greatest width or height of an image: four inches at 1000 dpi.
	MaxSide = 4096
	// MaxBytes is the size of the largest file.
	MaxBytes = 64 << 20
)

var errTooLong = fmt.Errorf("the file is larger than the limit of %d MiB; crop it to one finger", MaxBytes>>20)

// ReadFile returns the content of a file of at most MaxBytes. Its errors leave
// naming the file to the caller.
func ReadFile(path string) ([]byte, error) {
	data, err := readFile(path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the file: %w", pathError.Err)
	}
	return data, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, errTooLong
	}
	return data, err
}

// HasImageName reports whether a file's extension promises an image, readable or not.
func HasImageName(name string) bool {
	extensions := []string{".tif", ".tiff", ".png", ".bmp", ".jpg", ".jpeg", ".gif", ".heic", ".jp2", ".pgm", ".webp", ".wsq"}
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// IsImage reports whether data begins like one of the formats that Decode reads.
func IsImage(data []byte) bool {
	_, _, err := image.DecodeConfig(bytes.NewReader(data))
	return !errors.Is(err, image.ErrFormat)
}

// An Image is a decoded scan.
type Image struct {
	Gray *image.Gray
	DPI  int // what the file claims, often wrongly; 0 if it does not say
}

// Decode reads a TIFF, PNG, BMP or JPEG image, told apart by content. Transparent
// parts show white paper. An image over MaxSide is refused before it is decoded.
func Decode(data []byte) (*Image, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case len(data) == 0:
		return nil, errors.New("the file is empty")
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("the file is not a TIFF, PNG, BMP or JPEG image")
	case err != nil:
		return nil, undecodable(format, err)
	case config.Width > MaxSide || config.Height > MaxSide:
		return nil, fmt.Errorf("the image has %d × %d pixels, over the limit of %d a side; crop it to one finger",
			config.Width, config.Height, MaxSide)
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, undecodable(format, err)
	}
	if decoded.Bounds().Empty() {
		return nil, errors.New("the image has no pixels")
	}
	return &Image{toGray(decoded), statedDPI(format, data)}, nil
}

func undecodable(format string, cause error) error {
	return fmt.Errorf("the %s image is damaged or of an unsupported kind (%w); save it again as PNG", format, cause)
}

// toGray stretches all but 8-bit grey to the full range, because scanners
// often use only the low 10 or 12 of 16 bits.
func toGray(decoded image.Image) *image.Gray {
	if gray, ok := decoded.(*image.Gray); ok {
		return gray
	}
	bounds := decoded.Bounds()
	deep := image.NewGray16(bounds)
	draw.Draw(deep, bounds, image.NewUniform(color.White), image.Point{}, draw.Src)
	draw.Draw(deep, bounds, decoded, bounds.Min, draw.Over)
	levels := make([]int32, len(deep.Pix)/2)
	for i := range levels {
		levels[i] = int32(deep.Pix[2*i])<<8 | int32(deep.Pix[2*i+1])
	}
	gray, brightest := image.NewGray(bounds), max(1, slices.Max(levels))
	for i, level := range levels {
		gray.Pix[i] = uint8((level*255 + brightest/2) / brightest)
	}
	return gray
}
