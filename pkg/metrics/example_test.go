package metrics_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"weir/pkg/metrics"
)

func ExampleRecorder_CountPerSecond() {
	dir, err := os.MkdirTemp("", "statistics")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	recorder, err := metrics.Start(metrics.Settings{Dir: dir, ID: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	items, err := recorder.CountPerSecond("items")
	if err != nil {
		log.Fatal(err)
	}
	for _, basket := range []int64{3, 1, 4} {
		items.Add(basket)
	}
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}

	rows, err := os.ReadFile(filepath.Join(dir, "shop.items.csv"))
	if err != nil {
		log.Fatal(err)
	}
	total := 0
	for row := range strings.Lines(string(rows)) {
		var second, count int
		if _, err := fmt.Sscanf(row, "%d,%d", &second, &count); err != nil {
			log.Fatal(err)
		}
		total += count
	}
	fmt.Println(total, "items")
	// Output: 8 items
}
