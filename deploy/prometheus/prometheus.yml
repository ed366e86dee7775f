# Scrapes a campaign on this machine: prometheus --config.file=deploy/prometheus/prometheus.yml
global:
  scrape_interval: 2s # A run may last only a few seconds
  evaluation_interval: 2s

rule_files:
  - alerts.yml
  - watch-alerts.yml

scrape_configs:
  - job_name: discobench # `discobench run` or `discobench-monitor`
    static_configs:
      - targets: ["127.0.0.1:9470"]

  - job_name: discobench-agent # List the agents that were started with --metrics, as "host:9465"
    static_configs:
      - targets: []

  - job_name: discobench-watch # List the watches; their unit listens on "127.0.0.1:9469"
    static_configs:
      - targets: []
