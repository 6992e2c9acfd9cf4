# Posts one alert for five failed logins, or five 404s, from one address in a minute.
#
#   go run ./cmd/loggen nginx -n 2000 -o build/samples/access.log &&
#   LOG=build/samples/access.log WEBHOOK_HOST=127.0.0.1 WEBHOOK_PORT=8080 \
#     fluent-bit -c conf/recipes/alerts.yaml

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
    - name: count_window
      match: nginx
      when: route == "/login" && status == 401
      key_fields: client
      size: 5
      within: 1m
      cooldown: 5m
      window_field: failed_logins
      tag: alert.login

    - name: count_window
      match: nginx
      when: status == 404
      key_fields: client
      size: 5
      within: 1m
      cooldown: 5m
      window_field: not_found
      tag: alert.scan

  outputs:
    - name: http
      match: alert.*
      host: ${WEBHOOK_HOST}
      port: ${WEBHOOK_PORT}
      uri: /alerts
      format: json
      json_date_format: iso8601
      retry_limit: 10

    - name: stdout
      match: alert.*
      format: json_lines
      json_date_format: iso8601
