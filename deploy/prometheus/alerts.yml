groups:
  - name: discobench
    rules:
      - alert: DiscobenchHostDown
        expr: discobench_host_up == 0
        labels: {severity: critical}
        annotations:
          summary: "The agent on {{ $labels.host }} is not connected, or its heartbeat is late"

      - alert: DiscobenchCampaignStopped
        expr: discobench_campaign_state{state=~"stopped|silent"} == 1
        labels: {severity: critical}
        annotations:
          summary: "The campaign is {{ $labels.state }}, and has not reached its end"

      - alert: DiscobenchRunsFailing
        expr: increase(discobench_problems_total{kind=~"host_lost|crash|invalid_run|timeout|incomplete_run"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Runs failed in the last 5 minutes: {{ $labels.kind }}"

      - alert: DiscobenchDeadlineMissed
        expr: increase(discobench_problems_total{kind=~"late_heartbeat|late_start"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A deadline was missed in the last 5 minutes: {{ $labels.kind }}"

      - alert: DiscobenchHostSaturated
        expr: discobench_host_cpu_busy_ratio >= 0.9
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has no CPU time to spare, so runs measure the host too"

      - alert: DiscobenchHostMemoryLow
        expr: discobench_host_memory_used_bytes / discobench_host_memory_size_bytes > 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has less than a tenth of its memory left"

      - alert: DiscobenchUdpDrops
        expr: increase(discobench_host_udp_drops_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The kernel on {{ $labels.host }} dropped UDP datagrams in the last 5 minutes"
