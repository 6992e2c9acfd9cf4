# Values for the fluent/fluent-bit Helm chart: one Fluent Bit with Weir on each node.

image:
  repository: registry.example.com/weir # built from docker/Dockerfile
  tag: "0.2.0"

# Longer than Grace below, or the kubelet kills Fluent Bit while it still delivers.
terminationGracePeriodSeconds: 45

resources:
  requests:
    memory: 256Mi

# On the node, so that the next pod resumes what this one saved.
extraVolumes:
  - name: weir
    hostPath:
      path: /var/lib/weir
      type: DirectoryOrCreate
extraVolumeMounts:
  - name: weir
    mountPath: /var/lib/weir

config:
  # This replaces the chart's section, so it repeats the lines that the chart's other values need.
  service: |
    [SERVICE]
        Daemon        Off
        Flush         {{ .Values.flush }}
        Log_Level     {{ .Values.logLevel }}
        Grace         30
        Plugins_File  /fluent-bit/etc/plugins.conf
        Parsers_File  /fluent-bit/etc/parsers.conf
        Parsers_File  /fluent-bit/etc/conf/custom_parsers.conf
        storage.path  /var/lib/weir/buffer
        # The chart's probes use this server.
        HTTP_Server   On
        HTTP_Listen   0.0.0.0
        HTTP_Port     {{ .Values.metricsPort }}
        Health_Check  On

  inputs: |
    [INPUT]
        Name              tail
        Tag               kube.*
        Path              /var/log/containers/*.log
        # Fluent Bit must not read the results that it prints.
        Exclude_Path      /var/log/containers/*_fluent-bit-*.log
        multiline.parser  docker, cri
        Read_From_Head    On
        Skip_Long_Lines   On
        DB                /var/lib/weir/tail.db
        storage.type      filesystem

  filters: |
    [FILTER]
        Name                 kubernetes
        Match                kube.*
        Merge_Log            On
        Keep_Log             Off
        K8S-Logging.Parser   On
        K8S-Logging.Exclude  On

    [FILTER]
        Name        numeric_counter
        Match       kube.*
        condition   ms != nil
        count_key   ms
        pattern1    fast 0 100
        pattern2    slow 100
        aggregate   all
        group_by    $kubernetes['namespace_name']
        clock       event
        tag         latency
        store_file  /var/lib/weir/state/latency

    [FILTER]
        Name           transaction
        Match          kube.*
        group_by       request_id
        start          event ^start$
        end            event ^end$
        common_fields  request_id status
        store_file     /var/lib/weir/state/requests

  outputs: |
    [OUTPUT]
        Name    stdout
        Match   *
        Format  json_lines
