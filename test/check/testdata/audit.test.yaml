config: fluent-bit.yaml
paths: {/etc/weir: .}
cases:
  - name: audit logs always arrive
    inputs:
      - path: /var/log/containers/api-1_audit_api-{{id}}.log
        lines: |
          {{time}} stdout F {"user":"u{{n}}","path":"/login"}
          {{time}} stdout F {"user":"u{{n}}","path":"/healthz"}
        repeat: 20
      - path: /var/log/containers/web-1_shop_web-{{id}}.log
        lines: |
          {{time}} stdout F {"path":"/cart"}
          {{time}} stdout F {"path":"/healthz"}
        repeat: 100
    expect:
      - output: archive
        all: kubernetes.namespace_name == "audit"
      - output: archive
        none: path == "/healthz" && kubernetes.namespace_name != "audit"
      - output: archive
        count: 10
        where: path == "/cart" && sample_rate == 10
