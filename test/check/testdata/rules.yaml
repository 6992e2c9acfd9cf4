rules:
  - {name: audit, when: 'kubernetes.namespace_name == "audit"', keep: true}
  - {name: labelled, when: 'kubernetes.labels.tier == "gold"', keep: true}
  - {name: health, when: 'path == "/healthz"', drop: true}
