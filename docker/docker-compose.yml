# One node:  docker compose -f docker/docker-compose.yml up --build
# Two tiers: docker compose -f docker/docker-compose.yml --profile tiers up --build tiers-traffic aggregator-1 aggregator-2
#
# Services stop before those they depend on, so each has handed on its records while the next still runs.

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile
  args: [GO_IMAGE, FLUENT_BIT_IMAGE]

x-fluent-bit: &fluent-bit
  build: *build
  working_dir: /data
  stop_grace_period: 20s # longer than Grace in the configurations

x-traffic: &traffic
  build:
    <<: *build
    target: traffic
  network_mode: none

x-tier: &tier
  <<: *fluent-bit
  profiles: [tiers]
  networks: [tiers]
  # The name of a stopped aggregator fails at once, and is not looked up outside.
  dns: 127.0.0.1

x-agent: &agent
  <<: *tier
  command: -c /usr/local/share/weir/conf/tiers/agent.conf
  depends_on: [aggregator-1, aggregator-2]

x-aggregator: &aggregator
  <<: *tier
  command: -c /usr/local/share/weir/conf/tiers/aggregator.conf

services:
  fluent-bit:
    <<: *fluent-bit
    command: --http -c /usr/local/share/weir/conf/demo.conf
    ports: ["127.0.0.1:${WEIR_METRICS_PORT:-2020}:2020"]
    volumes:
      - ../conf/fluent-bit.conf:/usr/local/share/weir/conf/fluent-bit.conf:ro
      - ./demo.conf:/usr/local/share/weir/conf/demo.conf:ro
      - data:/data
      - ./stats:/data/stats

  prometheus:
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    command: --config.file=/etc/prometheus/prometheus.yml --storage.tsdb.path=/prometheus --storage.tsdb.retention.time=1d --log.level=warn
    ports: ["127.0.0.1:${WEIR_PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./prometheus.yml:/etc/prometheus/prometheus.yml:ro", "prometheus:/prometheus"]

  traffic:
    <<: *traffic
    command: ["1"]
    environment:
      GUIDE: |
        The shop is writing its log. Each result starts with "about", which says what it is.
          Prometheus:  http://127.0.0.1:${WEIR_PROMETHEUS_PORT:-9090}  Try: sum by (route) (rate(shop_requests_total[1m]))
          The report:  docker compose -f docker/docker-compose.yml exec fluent-bit weir report stats --html stats/report.html
                       Then open docker/stats/report.html.
          The results: docker/stats/results.jsonl
    depends_on: [fluent-bit]
    volumes: ["data:/nodes/1", "./stats:/stats", "./Dockerfile:/owned-by-user:ro"]

  tiers-traffic:
    <<: *traffic
    profiles: [tiers]
    command: ["2"]
    depends_on: [agent-1, agent-2]
    volumes: ["agent-1:/nodes/1", "agent-2:/nodes/2", "./stats:/stats", "./Dockerfile:/owned-by-user:ro"]

  agent-1:
    <<: *agent
    environment: {NODE: agent1, AGGREGATOR_1: aggregator-1, AGGREGATOR_2: aggregator-2, PORT: 24224}
    volumes: ["agent-1:/data", "./stats:/data/stats"]

  agent-2:
    <<: *agent
    environment: {NODE: agent2, AGGREGATOR_1: aggregator-1, AGGREGATOR_2: aggregator-2, PORT: 24224}
    volumes: ["agent-2:/data", "./stats:/data/stats"]

  aggregator-1:
    <<: *aggregator
    environment: {NODE: aggregator1, LISTEN: 0.0.0.0, PORT: 24224}
    volumes: ["aggregator-1:/data", "./stats:/data/stats"]

  aggregator-2:
    <<: *aggregator
    environment: {NODE: aggregator2, LISTEN: 0.0.0.0, PORT: 24224}
    volumes: ["aggregator-2:/data", "./stats:/data/stats"]

networks:
  tiers:
    internal: true

volumes:
  data:
  prometheus:
  agent-1:
  agent-2:
  aggregator-1:
  aggregator-2:
