package output

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
)

func chunk(rank int, text string) control.Output {
	return control.Output{Rank: rank, Data: []byte(text)}
}

func printAll(t *testing.T, options Options, chunks ...control.Output) string {
	var text strings.Builder
	options.Stdout = &text
	p, done := New(options, func(err error) { t.Error(err) }), make(chan struct{})
	for _, c := range chunks {
		p.Print(c, func() {})
	}
	p.Close(false, func() { close(done) })
	<-done
	return text.String()
}

func TestRanksNeverShareALine(t *testing.T) {
	chunks := []control.Output{chunk(0, "a"), chunk(1, "x\ny"), chunk(0, "b\n\nc"), chunk(0, ""), chunk(1, "z\n")}
	assert.Equal(t, "x\nab\n\nc\nyz\n", printAll(t, Options{}, chunks...))
	assert.Equal(t, "[1] x\n[0] ab\n[0] \n[0] c\n[1] yz\n", printAll(t, Options{Tag: true}, chunks...))
}

func TestBinaryOutputIsUnchanged(t *testing.T) {
	long := strings.Repeat("\x00\xff\r", maxLine/2)
	assert.True(t, "\n"+long+"end" == printAll(t, Options{}, chunk(2, "\n"+long), chunk(2, "end"), chunk(2, "")))
}

func TestPromptIsShown(t *testing.T) {
	reader, writer := io.Pipe()
	p := New(Options{Stdout: writer, Alone: true}, func(err error) { t.Error(err) })
	defer p.Abandon()
	p.Print(chunk(0, "name? "), func() {})
	shown := make([]byte, len("name? "))
	_, err := io.ReadFull(reader, shown)
	require.NoError(t, err)
	assert.Equal(t, "name? ", string(shown))
}
