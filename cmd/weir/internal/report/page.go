package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"weir/cmd/weir/internal/figure"
)

var (
	//go:embed page.html
	pageText string
	//go:embed parts.html
	partsText string
)

// Page parses a page that may use the templates "head", "chart" and "table". The last takes a figure.Table.
func Page(text string, functions template.FuncMap) (*template.Template, error) {
	return template.New("page").Funcs(functions).Funcs(template.FuncMap{
		"left": func() float64 { return plotLeft }, "right": func() float64 { return plotRight },
		"bottom": func() float64 { return plotBottom },
	}).Parse(strings.TrimSpace(partsText) + text)
}

// WriteHTML writes one page of tables and charts, which needs no script and no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := Page(pageText, template.FuncMap{
		"period": (*Instance).period, "findings": (*Instance).findings,
		"sections": (*Instance).sections, "charts": (*Instance).charts,
		"breakdowns": func(in *Instance) []figure.Table { return in.breakdownTables(pageRows) },
		"step":       func(in *Instance) string { return figure.Elapsed(in.slotSeconds()) },
	})
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}
