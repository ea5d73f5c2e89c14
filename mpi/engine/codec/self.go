package codec

import (
	"encoding"
	"reflect"
	"time"
	"unsafe"
)

// gobCoder is declared here because importing encoding/gob slows the start of every rank.
type gobCoder interface {
	GobEncode() ([]byte, error)
	GobDecode([]byte) error
}

type binaryCoder interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// A selfCoding is a pair of methods by which a type, such as big.Int, encodes itself.
type selfCoding struct {
	methods reflect.Type
	encode  func(pointer any) ([]byte, error)
	decode  func(pointer any, data []byte) error
}

var selfCodings = [...]selfCoding{
	{
		reflect.TypeFor[gobCoder](),
		func(p any) ([]byte, error) { return p.(gobCoder).GobEncode() },
		func(p any, data []byte) error { return p.(gobCoder).GobDecode(data) },
	},
	{
		reflect.TypeFor[binaryCoder](),
		func(p any) ([]byte, error) { return p.(binaryCoder).MarshalBinary() },
		func(p any, data []byte) error { return p.(binaryCoder).UnmarshalBinary(data) },
	},
}

func selfCodingOf(t reflect.Type) *selfCoding {
	if t == reflect.TypeFor[time.Time]() {
		return &timeCoding
	}
	for i := range selfCodings {
		if s := &selfCodings[i]; reflect.PointerTo(t).Implements(s.methods) && !s.inheritedBy(t) {
			return s
		}
	}
	return nil
}

// inheritedBy reports whether t may owe the methods to an embedded field.
// They would then encode that field alone and lose the others.
func (s *selfCoding) inheritedBy(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if f.Anonymous && (f.Type.Implements(s.methods) || reflect.PointerTo(f.Type).Implements(s.methods)) {
			return true
		}
	}
	return false
}

func (e *encoder) self(p *plan, v unsafe.Pointer) *fault {
	data, err := p.self.encode(reflect.NewAt(p.typ, v).Interface())
	if err != nil {
		return &fault{cause: err}
	}
	e.number(len(data))
	e.small = append(e.small, data...) // the method may reuse data
	return nil
}

func (d *decoder) self(p *plan, v unsafe.Pointer) {
	if data := d.bytes(d.number()); d.err == nil {
		d.fail(p.self.decode(reflect.NewAt(p.typ, v).Interface(), data))
	}
}
