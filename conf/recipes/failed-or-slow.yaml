# One record for each request that failed, took over a second or never ended. The rest are dropped.
#
#   go run ./cmd/loggen app -n 3000 -o build/samples/app.jsonl &&
#   LOG=build/samples/app.jsonl fluent-bit -c conf/recipes/failed-or-slow.yaml

service:
  plugins_file: ../plugins.conf
  parsers_file: ../parsers.conf

pipeline:
  inputs:
    - name: tail
      path: ${LOG}
      parser: weir_json
      tag: logs.shop
      read_from_head: on

  filters:
    # Stamps each record with its own time, which may or may not have a fraction of a second.
    - name: parser
      match: logs.*
      key_name: time
      parser:
        - rfc3339_fraction
        - rfc3339_seconds
      preserve_key: on
      reserve_data: on

    - name: transaction
      match: logs.*
      group_by: request_id
      end_when: event == "end"
      timeout: 30s
      common_fields: request_id route status
      having: status >= 500 || duration > 1000 || !complete || any(recs, .level == "error")
      tag: requests

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
