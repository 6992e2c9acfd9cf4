# For each hour of an nginx log: the ten addresses that fetched the most bytes, and the number of different visitors.
#
#   go run ./cmd/loggen nginx -n 5000 -o build/samples/access.log &&
#   LOG=build/samples/access.log fluent-bit -c conf/recipes/top-talkers.yaml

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
      group_by: client
      count_key: bytes
      top: 10
      unit: hour
      clock: event
      aggregate: all
      tag: report.talkers

    - name: numeric_counter
      match: nginx
      distinct_key: client
      unit: hour
      clock: event
      aggregate: all
      tag: report.visitors

  outputs:
    - name: stdout
      match: report.*
      format: json_lines
      json_date_format: iso8601
