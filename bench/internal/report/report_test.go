package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var plain = Axis{Format: func(x float64) string { return fmt.Sprintf("%.3g", x) }}

func TestText(t *testing.T) {
	table := Table{Head: []string{"Case", "µs"}, Labels: 1}
	table.Add("a", "1.00")
	table.Add("bb\x1bbb", "2")
	var text strings.Builder
	require.NoError(t, Page{Title: "T", Sections: []Section{{Title: "Empty"}, {Title: "S", Text: "About.", Table: table}}}.WriteText(&text))
	require.Equal(t, "T\n\nS\nAbout.\n\n  Case     µs\n  a      1.00\n  bb bb     2\n", text.String())
}

func TestHTMLKeepsTextAsTextAndNeedsNoOtherFile(t *testing.T) {
	const hostile = "<script>alert(1)</script>"
	charts := Charts{X: plain, Y: plain}
	charts.Add(hostile, Style{Name: hostile}, 8, 1)
	charts.Add(hostile, Style{Name: hostile}, 16, 0) // which has no logarithm
	var html strings.Builder
	require.NoError(t, Page{Title: hostile, Facts: []Fact{{hostile, hostile}}, Notes: []string{hostile}, Sections: []Section{
		{Title: hostile, Charts: charts, Table: Table{Head: []string{hostile}, Rows: [][]string{{hostile}}}},
	}}.WriteHTML(&html))
	require.Equal(t, 1, strings.Count(html.String(), "<svg"))
	for _, absent := range []string{"<script", "src=", `href="http`, "url(", "ZgotmplZ"} {
		require.NotContains(t, html.String(), absent)
	}
}

func TestEveryRangeGetsAFewTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := plain
		axis.Binary = rapid.Bool().Draw(t, "binary")
		lo := rapid.Float64Range(1e-9, 1e9).Draw(t, "lo")
		hi := lo * rapid.Float64Range(1, 1e9).Draw(t, "span")
		ticks := axis.ticks(lo, hi, 6)
		require.GreaterOrEqual(t, len(ticks), 2)
		require.LessOrEqual(t, len(ticks), 6)
		require.Greater(t, ticks[0].Value, lo/11)
		require.Less(t, ticks[len(ticks)-1].Value, hi*11)
	})
}
