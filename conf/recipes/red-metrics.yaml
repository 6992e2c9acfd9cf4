# Request rate, errors and duration for each route of an nginx log, as Prometheus
# metrics at http://127.0.0.1:2021/metrics. conf/prometheus/red.rules.yml has the PromQL.
#
#   go run ./cmd/loggen nginx -n 5000 -o build/samples/access.log &&
#   LOG=build/samples/access.log METRICS_PORT=2021 fluent-bit -c conf/recipes/red-metrics.yaml

service:
  plugins_file: ../plugins.conf
  parsers_file: ../parsers.conf

pipeline:
  inputs:
    - name: tail
      path: ${LOG}
      parser: weir_nginx
      tag: nginx
      read_from_head: on

  filters:
    - name: numeric_counter
      match: nginx
      # Scanners ask for endless paths that do not exist, and each would be a series.
      when: status != 404
      metric_name: http_requests
      metric_description: Requests that nginx has answered.
      count_key: status
      pattern1: ok 100 500
      pattern2: error 500
      outcast_unmatched: true
      group_by: route
      aggregate: all
      max_keys: 1000
      tag: metrics

    - name: numeric_counter
      match: nginx
      when: status != 404
      metric_name: http_request_duration_seconds
      metric_description: How long nginx took to answer.
      count_key: request_time
      buckets: 0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10
      group_by: route
      aggregate: all
      max_keys: 1000
      tag: metrics

  outputs:
    - name: prometheus_exporter
      match: metrics
      host: 127.0.0.1
      port: ${METRICS_PORT}
