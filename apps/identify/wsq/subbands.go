package wsq

import "slices"

// codedSubbands leaves out the last four of the 64, the finest diagonal detail, which no file holds.
const codedSubbands = 60

// A span is a band's extent along one axis. A split puts the lower frequencies first. Keeping
// every second sample mirrors the spectrum of the upper half, so when that is split in turn,
// it is the highpass filter that yields the lower frequencies.
type span struct {
	start, length int
	mirrored      bool
}

// channels returns where each filter's output begins. The lowpass filter gets an odd sample.
func (s span) channels() (lowpass, highpass int) {
	if s.mirrored {
		return s.length / 2, 0
	}
	return 0, (s.length + 1) / 2
}

func (s span) halves() [2]span {
	lowpass, highpass := s.channels()
	middle := max(lowpass, highpass)
	return [2]span{{s.start, middle, false}, {s.start + middle, s.length - middle, true}}
}

// A band is a rectangle of the plane of coefficients.
type band struct{ x, y span }

func (b band) area() int { return b.x.length * b.y.length }

func (b band) at(position int) (x, y int) {
	return b.x.start + position%b.x.length, b.y.start + position/b.x.length
}

// splitPaths names the bands that are split in four. Each digit picks a quarter, in reading order.
var splitPaths = []string{
	"", "0", "1", "2",
	"00", "000", "001", "002", "003", "0000",
	"01", "010", "011", "012", "013",
	"02", "020", "021", "022", "023",
}

// decompose returns the subbands in the order of a file, and the bands that were split, each after its quarters.
func decompose(width, height int) (subbands, splits []band) {
	var visit func(b band, path string)
	visit = func(b band, path string) {
		if !slices.Contains(splitPaths, path) {
			subbands = append(subbands, b)
			return
		}
		for i, digit := range "0123" {
			visit(band{b.x.halves()[i%2], b.y.halves()[i/2]}, path+string(digit))
		}
		splits = append(splits, b)
	}
	visit(band{span{length: width}, span{length: height}}, "")
	return subbands[:codedSubbands], splits
}
