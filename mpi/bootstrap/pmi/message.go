// Package pmi reads and writes the lines of PMI-1, the protocol between a rank and its launcher,
// and names gorun's extensions to it. It is plumbing under mpi and launcher, and not for users.
package pmi

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// MaxLine bounds a line, and with it the memory that the other side can make a reader take.
const MaxLine = 1 << 20

// maxFields is several times what any launcher sends.
const maxFields = 64

// A Message is one line: "cmd=put kvsname=k key=a value=b".
type Message struct {
	Command string
	fields  []field // in order, because Slurm reads its first line by position
}

type field struct{ key, value string }

// New starts a message.
func New(command string) Message { return Message{Command: command} }

// With adds a field, whose value must hold no space or line break.
func (m Message) With(key, value string) Message {
	m.fields = append(m.fields[:len(m.fields):len(m.fields)], field{key, value})
	return m
}

// WithInt adds a number.
func (m Message) WithInt(key string, value int) Message { return m.With(key, strconv.Itoa(value)) }

// WithBool adds a flag.
func (m Message) WithBool(key string, value bool) Message {
	return m.With(key, strconv.FormatBool(value))
}

// WithBytes adds a field that may hold anything.
func (m Message) WithBytes(key string, value []byte) Message { return m.With(key, Escape(value)) }

// Text returns a field, or "" if the message lacks it.
func (m Message) Text(key string) string {
	for _, f := range m.fields {
		if f.key == key {
			return f.value
		}
	}
	return ""
}

// Int returns a number, or 0 if the message lacks it.
func (m Message) Int(key string) int {
	value, _ := strconv.Atoi(m.Text(key))
	return value
}

// Bool returns a flag, or false if the message lacks it.
func (m Message) Bool(key string) bool { return m.Text(key) == "true" }

// Bytes returns a field that WithBytes added, or nil if it is missing or damaged.
func (m Message) Bytes(key string) []byte {
	value, err := Unescape(m.Text(key))
	if err != nil {
		return nil
	}
	return value
}

// Line is the message as it travels. Slurm needs each line in one write.
func (m Message) Line() []byte {
	line := append([]byte("cmd="), m.Command...)
	for _, f := range m.fields {
		line = append(append(append(append(line, ' '), f.key...), '='), f.value...)
	}
	return append(line, '\n')
}

// Escape spells bytes with characters that every launcher passes on unchanged.
func Escape(value []byte) string { return base64.RawURLEncoding.EncodeToString(value) }

// Unescape undoes Escape.
func Unescape(text string) ([]byte, error) { return base64.RawURLEncoding.DecodeString(text) }

// Parse reads one line. It keeps keys that it does not know, and skips words that are no field,
// such as the rest of an error text with spaces in it.
func Parse(line string) (Message, error) {
	var m Message
	for word := range strings.FieldsSeq(line) {
		key, value, isField := strings.Cut(word, "=")
		switch {
		case m.Command == "" && (key != "cmd" || value == ""):
			return Message{}, &SyntaxError{line}
		case m.Command == "":
			m.Command = value
		case isField && len(m.fields) < maxFields:
			m.fields = append(m.fields, field{key, value})
		}
	}
	if m.Command == "" {
		return Message{}, &SyntaxError{line}
	}
	return m, nil
}

// A SyntaxError is a line that is no PMI-1 message.
type SyntaxError struct{ Line string }

func (e *SyntaxError) Error() string { return fmt.Sprintf("%.60q is not a PMI-1 message", e.Line) }

// A Reader splits a stream into messages.
type Reader struct{ lines *bufio.Scanner }

// NewReader reads messages from r.
func NewReader(r io.Reader) *Reader {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxLine)
	// What follows the last line break was cut short by its writer's death, and is dropped.
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	return &Reader{lines}
}

// Read returns the next message, a *SyntaxError, or the stream's error (io.EOF at its end).
func (r *Reader) Read() (Message, error) {
	if r.lines.Scan() {
		return Parse(r.lines.Text())
	}
	if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
		return Message{}, &SyntaxError{"a line of over 1 MiB"}
	}
	return Message{}, cmp.Or(r.lines.Err(), io.EOF)
}
