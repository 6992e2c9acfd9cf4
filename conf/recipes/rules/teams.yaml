# The first rule that is true decides. To make a ConfigMap of them:
# kubectl create configmap weir-rules --from-file=teams.yaml
rules:
  - name: audit
    when: kubernetes.namespace_name == "audit"
    keep: true
  - name: debug
    when: severity() == "debug"
    drop: true
  - name: annotation
    when: kubernetes.annotations["weir/interval"] != nil
    interval: $kubernetes['annotations']['weir/interval']
