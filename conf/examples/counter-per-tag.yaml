# Response sizes of two of the three tags, as byteslog.foo and byteslog.bar.
#
#   LOG='conf/examples/input/*.jsonl' \
#     fluent-bit -c conf/examples/counter-per-tag.yaml

service:
  plugins_file: ../plugins.conf
  parsers_file: ../parsers.conf

pipeline:
  inputs:
    - name: tail
      path: ${LOG}
      parser: weir_json
      tag: accesslog.<name>
      tag_regex: (?<name>[^/]+)\.jsonl$
      read_from_head: on
      exit_on_eof: on

  filters:
    - name: numeric_counter
      match_regex: ^accesslog\.(foo|bar)$
      unit: hour
      aggregate: tag
      count_key: bytes
      output_per_tag: true
      tag_prefix: byteslog
      input_tag_remove_prefix: accesslog
      pattern1: SMALL 0 1k
      pattern2: MIDDLE 1k 1m
      pattern3: LARGE 1m 10m
      pattern4: HUGE 10m 1g
      pattern5: XXXX 1g
      keep_input: false

  outputs:
    # Unlike the stdout output, this shows the tag beside JSON.
    - name: file
      match: byteslog.*
      file: /dev/stdout
