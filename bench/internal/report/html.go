package report

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed page.html
var pageTemplate string

// A drawnSection is a Section with its charts drawn.
type drawnSection struct {
	Section
	Figures []figure
}

// WriteHTML writes the page as one file that needs no other.
func (p Page) WriteHTML(w io.Writer) error {
	var sections []drawnSection
	for _, section := range p.Sections {
		figures, err := section.Charts.draw()
		if err != nil {
			return err
		}
		if len(figures)+len(section.Table.Rows) > 0 {
			sections = append(sections, drawnSection{section, figures})
		}
	}
	return template.Must(template.New("page").Parse(pageTemplate)).Execute(w, struct {
		Page
		Drawn []drawnSection
	}{p, sections})
}
