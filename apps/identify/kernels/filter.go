package kernels

const (
	// CellSide is the side of the square of pixels that FilterCell computes.
	CellSide = 4
	// TapSide is the side of a filter.
	TapSide = 15
)

// Taps is a complex filter, by row and column.
type Taps [TapSide][TapSide]complex64

// A Response is a filter's output over one cell, row by row.
type Response struct{ Real, Imag [CellSide * CellSide]float32 }

// FilterCell sets out at (x, y) to the sum of taps[j][i]·src[(y+j)*stride+x+i].
func FilterCell(out *Response, src []float32, stride int, taps *Taps) {
	const last = CellSide + TapSide - 2
	filterCell(out, src[:last*stride+last+1:len(src)], stride, taps)
}

func filterCellGo(out *Response, src []float32, stride int, taps *Taps) {
	for p := range out.Real {
		var re, im float32
		for j := range taps {
			for i, value := range src[(p/CellSide+j)*stride+p%CellSide:][:TapSide] {
				re += float32(real(taps[j][i]) * value)
				im += float32(imag(taps[j][i]) * value)
			}
		}
		out.Real[p], out.Imag[p] = re, im
	}
}
