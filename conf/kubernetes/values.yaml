# Values for the fluent/fluent-bit Helm chart: one Fluent Bit with Weir on each node.

image:
  repository: registry.example.com/weir # built from docker/Dockerfile
  tag: "0.3.0"

# Longer than Grace below, or the kubelet kills Fluent Bit while it still delivers.
terminationGracePeriodSeconds: 45

resources:
  requests:
    memory: 256Mi

# On the node, so that the next pod resumes after a crash or an outage.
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
        # A stack trace is cut where a read ends, so reads are large.
        Buffer_Chunk_Size 128K
        Buffer_Max_Size   128K
        # Reads each file four times a second, and not at each line, which takes far less CPU.
        Inotify_Watcher   false
        # The default of a minute would miss pods that live for less.
        Refresh_Interval  5
        DB                /var/lib/weir/tail.db
        storage.type      filesystem

  filters: |
    # A stack trace must be one record, or it would lose the frames that other traces have too.
    [FILTER]
        Name                   multiline
        Match                  kube.*
        multiline.key_content  log
        multiline.parser       python, go, java
        # Its buffer would double the CPU, and lose lines in a crash.
        buffer                 off

    [FILTER]
        Name                 kubernetes
        Match                kube.*
        Merge_Log            On
        Keep_Log             Off
        K8S-Logging.Parser   On
        K8S-Logging.Exclude  On

    # Each node sends about 10 MB a minute at most, which its namespaces share fairly.
    [FILTER]
        Name            sampling
        Match           kube.*
        budget_per_min  10M
        share_by        kubernetes.namespace_name
        rate_key        sample_rate

  outputs: |
    [OUTPUT]
        Name         stdout
        Match        *
        Format       json_lines
        Retry_Limit  no_limits
