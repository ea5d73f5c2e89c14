package codec

import (
	"reflect"
	"unsafe"
)

// gonumMat is the package whose types travel with their unexported fields. Most have no
// methods to encode themselves, and those of Dense are slow and refuse an empty matrix.
const gonumMat = "gonum.org/v1/gonum/mat"

// A matrix locates the fields of a strided gonum type. Only the elements in view travel,
// so a corner of a large matrix arrives as a small matrix.
type matrix struct {
	elem               *plan
	data, rows, stride uintptr
	cols               []uintptr // none for a vector
	rowCaps, colCaps   []uintptr // capacities, which shrink to the size
	options            []field   // such as which triangle is stored
}

// matrixOf returns nil unless t is such a type and every field of it is understood.
func matrixOf(t reflect.Type) *matrix {
	if t.PkgPath() != gonumMat || t.Kind() != reflect.Struct || t.NumField() == 0 {
		return nil
	}
	raw := t.Field(0)
	if raw.Name != "mat" || raw.Type.Kind() != reflect.Struct {
		return nil
	}
	m := new(matrix)
	for f := range t.Fields() {
		switch f.Name {
		case "mat":
		case "cap", "capRows":
			m.rowCaps = append(m.rowCaps, f.Offset)
		case "capCols":
			m.colCaps = append(m.colCaps, f.Offset)
		default:
			return nil
		}
	}
	_, square := raw.Type.FieldByName("Uplo")
	for f := range raw.Type.Fields() {
		part, _ := compiler{}.compile(f.Type)
		switch f.Name {
		case "Data":
			m.data, m.elem = f.Offset, part.elem
		case "Rows", "N":
			if m.rows = f.Offset; square {
				m.cols = append(m.cols, f.Offset)
			}
		case "Cols":
			m.cols = append(m.cols, f.Offset)
		case "Stride", "Inc":
			m.stride = f.Offset
		case "Uplo", "Diag":
			m.options = append(m.options, field{offset: f.Offset, plan: part})
		default:
			return nil // a band matrix
		}
	}
	return m
}

func intAt(v unsafe.Pointer, offset uintptr) *int { return (*int)(unsafe.Add(v, offset)) }

func setInts(v unsafe.Pointer, offsets []uintptr, n int) {
	for _, offset := range offsets {
		*intAt(v, offset) = n
	}
}

func (e *encoder) matrix(m *matrix, v unsafe.Pointer) *fault {
	rows, cols, stride := *intAt(v, m.rows), 1, *intAt(v, m.stride)
	for _, offset := range m.cols {
		cols = *intAt(v, offset)
	}
	data := (*sliceHeader)(unsafe.Add(v, m.data))
	if rows <= 0 || cols <= 0 {
		rows, cols = 0, 0
	} else if stride < cols || (rows-1)*stride+cols > data.len {
		return &fault{cause: errShape}
	}
	e.number(rows)
	e.number(cols)
	if stride == cols {
		rows, cols = 1, rows*cols
	}
	e.align(rows * cols * m.elem.size)
	for row := range rows {
		e.stable(memory(unsafe.Add(data.first, row*stride*m.elem.size), cols*m.elem.size))
	}
	return e.fields(m.options, v)
}

func (d *decoder) matrix(m *matrix, v unsafe.Pointer) {
	rows, cols := d.number(), d.number()
	if rows > 0 && cols > len(d.data)/rows {
		d.fail(errDamaged)
		return
	}
	if rows > 0 {
		d.plainSlice(m.elem, rows*cols, (*sliceHeader)(unsafe.Add(v, m.data)))
	}
	*intAt(v, m.rows), *intAt(v, m.stride) = rows, cols
	setInts(v, m.cols, cols)
	setInts(v, m.rowCaps, rows)
	setInts(v, m.colCaps, cols)
	d.fields(m.options, v)
}
