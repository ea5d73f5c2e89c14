package codec

import (
	"fmt"
	"reflect"
)

type kind uint8

const (
	plainKind kind = iota // no pointers: copied as memory
	stringKind
	sliceKind
	arrayKind
	structKind
	pointerKind
	mapKind
	interfaceKind
	selfKind   // encodes itself
	matrixKind // one of gonum's strided types
)

// A plan says how the values of one type travel. It never changes once compiled.
type plan struct {
	kind      kind
	typ       reflect.Type
	size      int
	key, elem *plan
	fields    []field
	self      *selfCoding
	matrix    *matrix
}

type field struct {
	step   string // "." and the name
	offset uintptr
	plan   *plan
}

// A compiler remembers the plans that it has begun, so that a recursive type ends.
type compiler map[reflect.Type]*plan

func (c compiler) compile(t reflect.Type) (*plan, *fault) {
	if p := c[t]; p != nil {
		return p, nil
	}
	p := &plan{typ: t, size: int(t.Size())}
	c[t] = p
	if p.matrix = matrixOf(t); p.matrix != nil {
		p.kind = matrixKind
		return p, nil
	}
	if p.self = selfCodingOf(t); p.self != nil {
		p.kind = selfKind
		return p, nil
	}
	return p, c.compileParts(p)
}

func (c compiler) compileParts(p *plan) (f *fault) {
	switch t := p.typ; t.Kind() {
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return &fault{cause: fmt.Errorf("a %s means nothing to another process; leave it out", t)}
	case reflect.String:
		p.kind = stringKind
	case reflect.Interface:
		p.kind = interfaceKind
	case reflect.Struct:
		return c.compileFields(p)
	case reflect.Pointer:
		p.kind = pointerKind
		p.elem, f = c.compile(t.Elem())
	case reflect.Slice:
		p.kind = sliceKind
		return c.compileElem(p)
	case reflect.Array:
		p.kind = arrayKind
		if f = c.compileElem(p); p.elem.kind == plainKind || p.size == 0 {
			p.kind = plainKind
		}
	case reflect.Map:
		p.kind = mapKind
		if p.key, f = c.compile(t.Key()); f != nil {
			return f.under("[key]")
		}
		return c.compileElem(p)
	default:
		p.kind = plainKind
	}
	return f
}

func (c compiler) compileElem(p *plan) (f *fault) {
	if p.elem, f = c.compile(p.typ.Elem()); f != nil {
		return f.under("[]")
	}
	return nil
}

func (c compiler) compileFields(p *plan) *fault {
	p.kind = structKind
	plain := true
	for declared := range p.typ.Fields() {
		if declared.Name == "_" && declared.Type.Size() == 0 {
			continue
		}
		step := "." + declared.Name
		if hidden(declared) && p.typ.PkgPath() != gonumMat {
			return (&fault{cause: errUnexported}).under(step)
		}
		part, f := c.compile(declared.Type)
		if f != nil {
			return f.under(step)
		}
		p.fields = append(p.fields, field{step, declared.Offset, part})
		plain = plain && part.kind == plainKind
	}
	if plain {
		p.kind = plainKind
	}
	return nil
}

// hidden reports whether a field is its package's private matter.
// Padding is not, nor is an embedded struct, whose own fields decide.
func hidden(f reflect.StructField) bool {
	t := f.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	embedded := f.Anonymous && t.Kind() == reflect.Struct
	return !f.IsExported() && f.Name != "_" && !embedded
}
