# Prometheus rules for conf/recipes/red-metrics.yaml. Each adds up all the nodes that Prometheus scrapes.
groups:
  - name: red
    rules:
      # Requests a second.
      - record: route:http_requests:rate5m
        expr: sum by (route) (rate(http_requests_total[5m]))

      # The share of them that failed, from 0 to 1.
      - record: route:http_errors:ratio_rate5m
        expr: sum by (route) (rate(http_requests_total{range="error"}[5m])) / sum by (route) (rate(http_requests_total[5m]))

      # The 99th percentile of their duration, in seconds.
      - record: route:http_request_duration_seconds:p99_5m
        expr: histogram_quantile(0.99, sum by (route, le) (rate(http_request_duration_seconds_bucket[5m])))

      - alert: ManyFailedRequests
        expr: route:http_errors:ratio_rate5m > 0.05
        for: 5m
