# An agent samples by request id, and writes to a Kafka topic that is partitioned by that id.
# It needs the variables NODE and BROKERS, such as kafka-1:9092,kafka-2:9092.

service:
  flush: 1
  grace: 10
  plugins_file: ../plugins.conf
  storage.path: buffer

parsers:
  - name: shop
    format: json

pipeline:
  inputs:
    - name: tail
      tag: app
      path: app.jsonl
      parser: shop
      read_from_head: on
      refresh_interval: 1
      db: app.db
      storage.type: filesystem

  filters:
    - name: sampling
      match: app
      id: ${NODE}_sample
      interval: 4
      hash_key: request_id
      rate_key: weight
      stats_dir: stats

  outputs:
    - name: kafka
      match: app
      brokers: ${BROKERS}
      topics: shop
      format: json
      # Fluent Bit takes only a string at the top of the record as the key.
      # A line without one goes to any partition.
      message_key_field: request_id
      retry_limit: no_limits
      # A message that is sent again is neither repeated nor put out of order.
      rdkafka.enable.idempotence: true
