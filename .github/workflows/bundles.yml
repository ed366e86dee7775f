name: Bundles

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      matrix:
        include:
          - {arch: x86-64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install micromamba, which gets Zenoh
        uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces, for the Debian root and the local lab
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Build against Debian 12
        run: scripts/setup --debian-root && scripts/bundle
      - name: Run a campaign from the archive
        run: |
          tar --extract --file build/bundle/discobench-*.tar.gz --directory "$RUNNER_TEMP" --strip-components 1
          echo '{middleware: [fastdds, cyclonedds], security: secure-discovery, participants: 4}' >"$RUNNER_TEMP/smoke.yaml"
          "$RUNNER_TEMP/bin/discobench" run "$RUNNER_TEMP/smoke.yaml" --lab local:2 --out "$RUNNER_TEMP/smoke"
      - uses: actions/upload-artifact@v4
        with:
          name: discobench-${{ matrix.arch }}
          path: build/bundle/discobench-*
          compression-level: 0
