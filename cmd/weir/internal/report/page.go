package report

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed page.html
var pageText string

// WriteHTML writes one page of tables and charts, which needs no script and no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"period": (*Instance).period, "findings": (*Instance).findings,
		"sections": (*Instance).sections, "charts": (*Instance).charts,
		"step": func(in *Instance) string { return elapsed(in.slotSeconds()) },
		"left": func() float64 { return plotLeft }, "right": func() float64 { return plotRight },
		"bottom": func() float64 { return plotBottom },
	}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}
