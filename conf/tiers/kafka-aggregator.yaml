# An aggregator counts and joins the requests in the partitions that Kafka gives it.
# It needs the variables NODE and BROKERS, such as kafka-1:9092,kafka-2:9092.

service:
  flush: 1
  grace: 10
  plugins_file: ../plugins.conf
  storage.path: buffer

pipeline:
  inputs:
    - name: kafka
      tag: app
      brokers: ${BROKERS}
      topics: shop
      format: json
      storage.type: filesystem
      # All aggregators share one group, so each partition is read by one of them.
      group_id: weir
      # With a fixed id, a node that restarts within the session timeout keeps its partitions.
      rdkafka.group.instance.id: ${NODE}
      rdkafka.session.timeout.ms: 20000
      rdkafka.auto.offset.reset: earliest

  filters:
    # The input puts the log line under payload, beside the topic, partition and offset.
    - name: modify
      match: app
      remove_regex: ^(topic|partition|offset|error|key)$

    - name: nest
      match: app
      operation: lift
      nested_under: payload

    # By event time, so what waited in Kafka is counted in the interval it belongs to.
    - name: numeric_counter
      match: app
      id: ${NODE}_latency
      count_key: ms
      pattern1: fast 0 100
      pattern2: slow 100
      outcast_unmatched: true
      weight_key: weight
      count_interval: 10s
      clock: event
      time_field: time
      aggregate: all
      tag: latency
      store_file: state/latency
      stats_dir: stats

    # No start or end: a request's last line may come from one agent before its first from the other.
    - name: transaction
      match: app
      id: ${NODE}_requests
      group_by: request_id
      timeout: 15s
      common_fields: status ms route
      combined_output: true
      merge1: event list
      time_field: time
      tag: request
      store_file: state/requests
      stats_dir: stats

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
      json_date_key: false
