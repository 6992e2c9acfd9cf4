service:
  http_server: on
  http_listen: 127.0.0.1
  http_port: ${PORT}
  log_file: ${STATE}/log
  storage.path: ${STATE}/buffer
  plugins_file: /fluent-bit/etc/plugins.conf
pipeline:
  inputs:
    - name: tail
      path: /var/log/containers/*.log
      exclude_path: "*_fluent-bit-*"
      tag: kube.*
      multiline.parser: docker, cri
      db: ${STATE}/tail.db
      storage.type: filesystem
    - name: forward
      listen: 127.0.0.1
      port: ${PORT}
  filters:
    # first
    - name: kubernetes
      match: kube.*
      kube_url: http://127.0.0.1:${PORT}
      merge_log: on
      keep_log: off
      k8s-logging.exclude: on
    - name: sampling
      match: kube.*
      interval: 10
      rate_key: sample_rate
      rules_file: /etc/weir/rules.yaml
      storeFile: ${STATE}/sampler
      stats_dir: ${STATE}/stats
  outputs:
    - name: http
      alias: archive
      match: kube.*
      host: 127.0.0.1
      port: ${PORT}
      http_passwd: ${SECRET}
    - name: forward
      match: metrics.*
      host: 127.0.0.1
      port: ${PORT}
