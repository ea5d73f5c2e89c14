package kernels

// A Matrix is a view of Data whose element (i, j) is Data[i*Stride+j]. The rows of a
// factor may overlap: with a Stride of 1, a product is a convolution.
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Dense views data as a matrix of whole rows, cols long.
func Dense(data []float32, cols int) Matrix {
	return Matrix{Data: data, Rows: len(data) / cols, Cols: cols, Stride: cols}
}

func (m Matrix) fits() bool {
	return m.Rows > 0 && m.Cols > 0 && m.Stride >= 0 && (m.Rows-1)*m.Stride+m.Cols <= len(m.Data)
}

// Mul sets c = a·b. It panics if a matrix is empty or the shapes disagree; c must
// not overlap a or b.
func Mul(c, a, b Matrix) {
	if a.Cols != b.Rows || c.Rows != a.Rows || c.Cols != b.Cols || !a.fits() || !b.fits() || !c.fits() {
		panic("kernels: matrices of the wrong shape")
	}
	mul(c, a, b)
}

func mulGo(c, a, b Matrix) {
	for i := range c.Rows {
		sums := c.Data[i*c.Stride:][:c.Cols]
		clear(sums)
		for k, weight := range a.Data[i*a.Stride:][:a.Cols] {
			for j, value := range b.Data[k*b.Stride:][:len(sums)] {
				sums[j] += float32(weight * value)
			}
		}
	}
}
