# Collects the records from each Jane to the next John. Stop it with Ctrl-C.
#
#   fluent-bit -c conf/examples/transaction-start-end.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    - name: dummy
      tag: people
      dummy: |
        {"first":"Jane","last":"Doe"}
        {"first":"John","last":"Doe"}
        {"first":"Jane","last":"Doe"}
        {"first":"John","last":"Doe"}
      samples: 1

  filters:
    - name: transaction
      match: people
      start:
        - first
        - Jane
      end:
        - first
        - John
      marker:
        - marker

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_key: false
