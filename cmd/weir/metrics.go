package main

// printMetrics prints what the plugins with a metric_name have counted. It comes once,
// after the last record, since Prometheus text can have each series only once.
func (c *chain) printMetrics() error {
	for _, s := range c.stages {
		metric := s.Metric()
		if metric == nil {
			continue
		}
		if _, err := c.out.Write(metric.AppendPrometheus(nil)); err != nil {
			return err
		}
	}
	return nil
}
