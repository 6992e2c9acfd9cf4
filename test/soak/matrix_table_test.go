package soak

import (
	"fmt"
	"strings"
	"sync"
)

// matrixTable is the summary for the manual: the worst run of each outage and event.
type matrixTable struct {
	mu   sync.Mutex
	rows [3][4]matrixRow
}

type matrixRow struct {
	cases, failed, stockLost int
	// The memory and disk of weir are what it took more.
	weir outcome
}

func (m *matrixTable) add(c matrixCase, stock, weir outcome, failed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	row := &m.rows[c[outageFactor]][c[eventFactor]]
	row.cases++
	if failed {
		row.failed++
	}
	row.stockLost = max(row.stockLost, stock.lost)
	row.weir = outcome{
		lost:         max(row.weir.lost, weir.lost),
		lostByWeir:   max(row.weir.lostByWeir, weir.lostByWeir),
		givenUp:      max(row.weir.givenUp, weir.givenUp),
		countedTwice: max(row.weir.countedTwice, weir.countedTwice),
		memory:       max(row.weir.memory, weir.memory-stock.memory),
		disk:         max(row.weir.disk, weir.disk-stock.disk),
	}
}

func (m *matrixTable) markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nThe worst run of each row, of %d records:\n\n", records)
	text.WriteString("| Output | Event | Cases | Failed | Lost without Weir | Lost with Weir | Held, given up and logged | Lost otherwise after Weir took them | Counted twice without a crash | Extra memory | Extra disk |\n")
	text.WriteString("|---|---|---:|---:|---:|---:|---:|---:|---:|---:|---:|\n")
	for outage, output := range []string{"Healthy", "Down", "One of two down"} {
		for i, event := range []string{"None", "Stop", "Reload", "Kill"} {
			if row := m.rows[outage][i]; row.cases > 0 {
				fmt.Fprintf(&text, "| %s | %s | %d | %d | %d | %d | %d | %d | %d | %.0f MB | %.0f MB |\n", output, event, row.cases, row.failed, row.stockLost,
					row.weir.lost, row.weir.givenUp, row.weir.lostByWeir, row.weir.countedTwice, megabytes(row.weir.memory), megabytes(row.weir.disk))
			}
		}
	}
	return text.String() + "\n"
}
