# Latency buckets, the median and p99 for each route of an nginx log, each minute.
#
#   go run ./cmd/loggen nginx -n 5000 -o build/samples/access.log &&
#   LOG=build/samples/access.log fluent-bit -c conf/recipes/latency.yaml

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
      buffer_max_size: 256k

  filters:
    - name: numeric_counter
      match: nginx
      when: status != 404
      count_key: request_time
      group_by: route
      max_keys: 1000
      pattern1: fast 0 0.05
      pattern2: fair 0.05 0.25
      pattern3: slow 0.25 1
      pattern4: stuck 1
      quantiles: 0.5 0.99
      output_messages: true
      unit: minute
      clock: event
      aggregate: all
      tag: latency

  outputs:
    - name: stdout
      match: latency
      format: json_lines
      json_date_format: iso8601
