package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// WriteText writes the page's tables for a terminal.
func (p Page) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintln(&text, p.Title)
	for _, fact := range p.Facts {
		fmt.Fprintf(&text, "  %s: %s\n", fact.Name, fact.Value)
	}
	if p.Warning != "" {
		fmt.Fprintf(&text, "\n%s\n", p.Warning)
	}
	for _, section := range p.Sections {
		if len(section.Table.Rows) > 0 {
			fmt.Fprintf(&text, "\n%s\n%s\n\n", section.Title, section.Text)
			section.Table.writeText(&text)
		}
	}
	for _, note := range p.Notes {
		fmt.Fprintf(&text, "\n%s\n", note)
	}
	_, err := io.WriteString(w, strings.Map(printable, text.String()))
	return err
}

// printable keeps a saved run from steering the terminal.
func printable(r rune) rune {
	if r != '\n' && unicode.IsControl(r) {
		return ' '
	}
	return r
}

// writeText does not use tabwriter, which cannot align some columns left and others right.
func (t Table) writeText(w io.Writer) {
	rows, widths := append([][]string{t.Head}, t.Rows...), make([]int, len(t.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for i := range t.Labels {
		widths[i] = -widths[i]
	}
	for _, row := range rows {
		for i, cell := range row {
			fmt.Fprintf(w, "  %*s", widths[i], cell)
		}
		fmt.Fprintln(w)
	}
}
