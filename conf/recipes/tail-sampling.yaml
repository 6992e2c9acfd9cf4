# Keeps every line of each failed request and of one in twenty others, and counts them all.
#
#   go run ./cmd/loggen app -n 3000 -o build/samples/app.jsonl &&
#   LOG=build/samples/app.jsonl fluent-bit -c conf/recipes/tail-sampling.yaml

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

    # The counter is before the sampler, so it sees every request.
    - name: numeric_counter
      match: logs.*
      count_key: status
      pattern1: ok 100 400
      pattern2: rejected 400 500
      pattern3: failed 500
      unit: minute
      clock: event
      aggregate: all
      tag: metrics.requests

    # Matching * would sample the counter's results too.
    - name: sampling
      match: logs.*
      interval: 20
      hash_key: request_id
      keep: severity() >= "error" || status >= 500
      hold: 5s
      rate_key: sample_rate

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_format: iso8601
