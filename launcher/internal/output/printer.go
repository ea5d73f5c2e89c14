// Package output joins what the ranks write into whole lines, and prints them.
package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/launcher/internal/mailbox"
)

const (
	// maxLine is how much of an unfinished line is held back.
	maxLine = 16 << 20
	// promptDelay is how long a user who is watching waits to see an unfinished line.
	promptDelay = 100 * time.Millisecond
)

// Options say where output goes, and how it looks.
type Options struct {
	Stdout, Stderr io.Writer
	Tag            bool   // start each line with its rank
	Folder         string // also write Folder/rank.N/stdout and stderr
	Interactive    bool   // show prompts and progress bars, which have no line end yet
}

// A source is one stream of one rank.
type source struct {
	rank   int
	stream control.Stream
}

// launcher is the source of the launcher's own messages.
var launcher = source{-1, control.Stderr}

// A Printer writes on a goroutine of its own, so that no caller waits for a slow reader.
type Printer struct {
	options Options
	failed  func(error)
	tasks   *mailbox.Box[func()]

	sinks [2]*sink
	held  map[source][]byte // unfinished lines
}

// A sink is a writer, which may be in the middle of a line.
type sink struct {
	io.Writer
	open *source // whose line it is
}

// New starts a printer. It calls failed when a write fails, and then drops what is meant for that
// writer.
func New(options Options, failed func(error)) *Printer {
	p := &Printer{options: options, failed: failed, tasks: mailbox.New[func()](), held: map[source][]byte{}}
	p.sinks = [2]*sink{{Writer: options.Stdout}, {Writer: options.Stderr}}
	if sameFile(options.Stdout, options.Stderr) {
		p.sinks[control.Stderr] = p.sinks[control.Stdout]
	}
	go func() {
		for task := range p.tasks.All() {
			task()
		}
	}()
	return p
}

func sameFile(a, b io.Writer) bool {
	fileA, _ := a.(*os.File)
	fileB, _ := b.(*os.File)
	infoA, errA := fileA.Stat()
	infoB, errB := fileB.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Print takes a chunk of a rank's output, and calls taken when there is room for another.
func (p *Printer) Print(chunk control.Output, taken func()) {
	p.tasks.Put(func() {
		from := source{chunk.Rank, chunk.Stream}
		p.save(from, chunk.Data)
		p.assemble(from, chunk.Data)
		taken()
	})
}

// Say prints whole lines of the launcher's own on standard error.
func (p *Printer) Say(lines string) {
	p.tasks.Put(func() { p.write(launcher, []byte(lines)) })
}

// Close prints all that is left, and then calls done. If more is to follow on standard error, it
// ends a line that is open there.
func (p *Printer) Close(moreFollows bool, done func()) {
	p.tasks.Put(func() {
		for from := range p.held {
			p.flush(from)
		}
		if moreFollows && p.sinks[control.Stderr].open != nil {
			p.write(launcher, nil)
		}
		done()
	})
	p.tasks.Close()
}

// Abandon lets the printer's goroutine end once its writer lets it.
func (p *Printer) Abandon() { p.tasks.Close() }

func (p *Printer) assemble(from source, data []byte) {
	if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 {
		p.write(from, append(p.held[from], data[:end]...))
		delete(p.held, from)
		if data = data[end:]; len(data) == 0 {
			return
		}
	}
	if len(p.held[from]) == 0 && p.options.Interactive {
		p.flushLater(from, data)
	}
	p.held[from] = append(p.held[from], data...)
	if len(data) == 0 || len(p.held[from]) >= maxLine {
		p.flush(from)
	}
}

// flushLater shows a line that starts with these bytes if it stays unfinished.
func (p *Printer) flushLater(from source, start []byte) {
	time.AfterFunc(promptDelay, func() {
		p.tasks.Put(func() {
			if bytes.HasPrefix(p.held[from], start) {
				p.flush(from)
			}
		})
	})
}

func (p *Printer) flush(from source) {
	if len(p.held[from]) > 0 {
		p.write(from, p.held[from])
	}
	delete(p.held, from)
}

// write never lets two sources share a line. Apart from that and from tags, it adds nothing, so
// one rank can write binary data.
func (p *Printer) write(from source, text []byte) {
	to := p.sinks[from.stream]
	continues := to.open != nil && *to.open == from
	if p.options.Tag && from != launcher {
		text = tag(from.rank, text, continues)
	}
	if to.open != nil && !continues {
		text = append([]byte{'\n'}, text...)
	}
	if to.open = nil; !bytes.HasSuffix(text, []byte{'\n'}) {
		to.open = &from
	}
	if to.Writer == nil {
		return
	}
	if _, err := to.Write(text); err != nil {
		to.Writer = nil
		p.failed(err)
	}
}

func tag(rank int, text []byte, continues bool) (tagged []byte) {
	prefix := fmt.Appendf(nil, "[%d] ", rank)
	for line := range bytes.Lines(text) {
		if !continues {
			tagged = append(tagged, prefix...)
		}
		tagged, continues = append(tagged, line...), false
	}
	return tagged
}

// save opens the file for each chunk, since a large job has more streams than descriptors.
func (p *Printer) save(from source, data []byte) {
	if p.options.Folder == "" || len(data) == 0 {
		return
	}
	name := fileName(p.options.Folder, from)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		p.options.Folder = ""
		p.failed(err)
	}
}

func fileName(folder string, from source) string {
	return filepath.Join(folder, fmt.Sprintf("rank.%d", from.rank), [...]string{"stdout", "stderr"}[from.stream])
}

// CreateFiles makes the empty files of a printer's Folder, in place of an earlier job's.
func CreateFiles(folder string, ranks int) error {
	for rank := range ranks {
		for _, stream := range []control.Stream{control.Stdout, control.Stderr} {
			name := fileName(folder, source{rank, stream})
			if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
				return err
			}
			if err := os.WriteFile(name, nil, 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}
