# Checks the recipe of the same name in a real Fluent Bit.
#
#   build/weir test conf/tests/kubernetes-tail-sampling.test.yaml
config: ../recipes/kubernetes-tail-sampling.yaml
env: {CONTAINERS: /var/log/containers}
cases:
  - name: a failed request arrives whole, from both pods, and one in twenty others
    inputs:
      # 300 requests in five minutes.
      - path: /var/log/containers/web-1_shop_web-{{id}}.log
        lines: '{{time}} stdout F {"request_id":"r{{n}}","level":"info","status":200}'
        repeat: 300
        every: 1s
      # Two seconds after its first line, the 101st fails in another pod.
      - path: /var/log/containers/db-1_shop_db-{{id}}.log
        lines: '{{time}} stderr F {"request_id":"r101","level":"error","msg":"deadlock"}'
        after: 102s
    expect:
      - all: request_id == "r101"
      - count: 5..30
        where: sample_rate == 20 && kubernetes.pod_name == "web-1"

  - name: lines that belong to no request all arrive
    inputs:
      - path: /var/log/containers/web-1_shop_web-{{id}}.log
        lines: |
          {{time}} stdout F {"request_id":"r{{n}}","level":"info","status":200}
          {{time}} stdout F listening on port 8080
        repeat: 50
    expect:
      - all: log startsWith "listening"
