# OTLP logs in and out. Keeps every log of each trace that has an error, and of one in ten others.
# PORT is where applications send to, and OTLP_HOST and OTLP_PORT are the collector.
#
#   PORT=4318 OTLP_HOST=127.0.0.1 OTLP_PORT=14318 fluent-bit -c conf/recipes/otlp.yaml

service:
  plugins_file: ../plugins.conf

pipeline:
  inputs:
    - name: opentelemetry
      listen: 127.0.0.1
      port: ${PORT}

  filters:
    - name: sampling
      match: "*"
      interval: 10
      hash_key: trace_id
      # 17 is OpenTelemetry's number for ERROR. Some libraries send only the text.
      keep: severity_number >= 17 || upper(severity_text) in ["ERROR", "FATAL", "CRITICAL"]
      hold: 5s
      rate_key: sample_rate

  outputs:
    - name: opentelemetry
      match: "*"
      host: ${OTLP_HOST}
      port: ${OTLP_PORT}
      # Without this, a record that has a log or message field loses all its other fields.
      logs_body_key_attributes: true
