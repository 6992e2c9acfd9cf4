package soak

import (
	"fmt"
	"strings"
	"sync"
)

// matrixTable is the summary for the manual: the worst figures of each input and buffering.
type matrixTable struct {
	mu   sync.Mutex
	rows map[[2]string]matrixRow
}

type matrixRow struct {
	comparisons         int
	stockLost, weirLost float64
	dropped             int
	memory, disk        int
}

func (m *matrixTable) add(c matrixCase, use matrixUse, stock, weir outcome) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rows == nil {
		m.rows = map[[2]string]matrixRow{}
	}
	key := [2]string{c.input.name, c.buffering.name}
	row := m.rows[key]
	row.comparisons++
	row.stockLost = max(row.stockLost, float64(stock.lost())/float64(stock.sent))
	row.weirLost = max(row.weirLost, float64(weir.lost())/float64(weir.sent))
	if c.exact(use) {
		row.dropped += weir.dropped
	}
	row.memory, row.disk = max(row.memory, weir.memory-stock.memory), max(row.disk, weir.disk-stock.disk)
	m.rows[key] = row
}

func (m *matrixTable) markdown() string {
	var text strings.Builder
	text.WriteString("\n| Input | Buffering | Comparisons | Most lost without Weir | Most lost with Weir | Records lost inside Weir | Most extra memory | Most extra disk |\n")
	text.WriteString("|---|---|---:|---:|---:|---:|---:|---:|\n")
	for _, input := range matrixInputs {
		for _, buffering := range append(bufferings, limitBesideStorage) {
			row, ran := m.rows[[2]string{input.name, buffering.name}]
			if ran {
				fmt.Fprintf(&text, "| `%s` | %s | %d | %s | %s | %d | %.0f MB | %.1f MB |\n", input.name, buffering.title, row.comparisons,
					lossText(row.stockLost), lossText(row.weirLost), row.dropped, megabytes(row.memory), megabytes(row.disk))
			}
		}
	}
	return text.String() + "\n"
}

func lossText(share float64) string {
	if share == 0 {
		return "none"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
