global:
  scrape_interval: 5s

scrape_configs:
  # The metrics that numeric_counter makes from the log.
  - job_name: shop
    static_configs:
      - targets: ["fluent-bit:2021"]

  # Fluent Bit's own metrics, with Weir's statistics.
  - job_name: fluent-bit
    metrics_path: /api/v2/metrics/prometheus
    static_configs:
      - targets: ["fluent-bit:2020"]
