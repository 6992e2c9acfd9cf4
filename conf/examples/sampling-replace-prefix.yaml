# Passes every hundredth record, and turns input.<name> into output.<name>.
#
#   LOG='conf/examples/input/*.jsonl' \
#     fluent-bit -c conf/examples/sampling-replace-prefix.yaml

service:
  plugins_file: ../plugins.conf
  parsers_file: ../parsers.conf

pipeline:
  inputs:
    - name: tail
      path: ${LOG}
      parser: weir_json
      tag: input.<name>
      tag_regex: (?<name>[^/]+)\.jsonl$
      read_from_head: on
      exit_on_eof: on

  filters:
    - name: sampling
      match: input.*
      interval: 100
      pick: last
      sample_unit: all
      remove_prefix: input
      add_prefix: output

  outputs:
    # Unlike the stdout output, this shows the tag beside JSON.
    - name: file
      match: output.*
      file: /dev/stdout
