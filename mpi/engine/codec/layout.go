package codec

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"slices"
	"sync"
)

// A message holds what is known in advance about the messages of one type.
type message struct {
	name   string
	plan   *plan
	layout uint64
	header []byte // layout and name, as they travel
	fault  *fault // why no value of the type can travel
}

var messages sync.Map // reflect.Type → *message

func messageOf(t reflect.Type) *message {
	if m, ok := messages.Load(t); ok {
		return m.(*message)
	}
	m := &message{name: t.String()}
	if m.plan, m.fault = (compiler{}).compile(t); m.fault == nil {
		m.layout = layoutOf(m.plan)
		m.header = binary.LittleEndian.AppendUint64(nil, m.layout)
		m.header = binary.AppendUvarint(m.header, uint64(len(m.name)))
		m.header = append(m.header, m.name...)
	}
	messages.Store(t, m)
	return m
}

func layoutOf(p *plan) uint64 {
	if p.kind == pointerKind {
		p = p.elem
	}
	hash := fnv.New64a()
	describe(hash, p, nil)
	return hash.Sum64()
}

// describe writes a text that is the same for two plans exactly when their layouts are.
// A recursive type refers to its place among the enclosing plans.
func describe(w io.Writer, p *plan, enclosing []*plan) {
	say := func(words ...any) { _, _ = fmt.Fprintln(w, words...) }
	if i := slices.Index(enclosing, p); i >= 0 {
		say("again", i)
		return
	}
	switch t := p.typ; {
	case p.kind == selfKind || p.kind == matrixKind:
		say(t.PkgPath(), t)
	case t.Kind() == reflect.Int:
		say(reflect.Int64)
	case t.Kind() == reflect.Uint || t.Kind() == reflect.Uintptr:
		say(reflect.Uint64)
	case t.Kind() == reflect.Array:
		say(t.Kind(), t.Len())
	default:
		say(t.Kind())
	}
	enclosing = append(enclosing, p)
	for _, part := range []*plan{p.key, p.elem} {
		if part != nil {
			describe(w, part, enclosing)
		}
	}
	for _, f := range p.fields {
		say(f.step, f.offset)
		describe(w, f.plan, enclosing)
	}
	say("end", p.size)
}
