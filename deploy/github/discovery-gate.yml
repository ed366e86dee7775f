# Copy this to .github/workflows/ in a repository of Fast DDS or Cyclone DDS. It builds the library before and after
# a pull request, runs both in turns on one runner, and fails if discovery has become worse.
# Set the repository's variable DISCOBENCH_REPOSITORY to the OWNER/NAME that you get discobench from,
# and DISCOBENCH_REF to the tag or the commit that you want of it. A private one needs a `token` in its step.
name: Discovery gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: discovery-gate-${{ github.ref }}
  cancel-in-progress: true

env:
  MIDDLEWARE: cyclonedds # Or fastdds
  LIBRARY_OPTIONS: -DBUILD_TESTING=OFF -DENABLE_SECURITY=ON # For Fast DDS: -DTHIRDPARTY=ON -DSECURITY=ON
  CAMPAIGN: discobench/campaigns/gate.yaml

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      options: --privileged # For the network namespaces of the local lab
    steps:
      - name: Install git
        run: apt-get update && apt-get install --yes --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.DISCOBENCH_REPOSITORY }}
          ref: ${{ vars.DISCOBENCH_REF }}
          path: discobench
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
          submodules: true
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: new
          submodules: true
          persist-credentials: false
      - name: Build discobench
        run: discobench/scripts/setup
      - name: Build both libraries, and a test application for each
        shell: bash
        run: |
          read -ra options <<<"$LIBRARY_OPTIONS"
          for side in old new; do
            cmake -S "$side" -B "build/$side/library" -G Ninja -DCMAKE_BUILD_TYPE=Release \
              -DCMAKE_INSTALL_PREFIX="$PWD/build/$side/prefix" "${options[@]}"
            cmake --build "build/$side/library" --target install
            cmake -S discobench/testapp -B "build/$side/testapp" -G Ninja -DDISCOBENCH_MIDDLEWARES="$MIDDLEWARE" \
              -DCMAKE_PREFIX_PATH="$PWD/build/$side/prefix"
            cmake --build "build/$side/testapp"
          done
      - name: Run them in turns
        run: |
          PATH="$PWD/discobench/build/release/bin:$PATH" discobench/deploy/ci-gate-pair "$CAMPAIGN" \
            "build/old/testapp/bin/discobench-testapp-$MIDDLEWARE" "build/new/testapp/bin/discobench-testapp-$MIDDLEWARE" \
            --max-regression cpu_s=10% # In a small system, timers hide a slower library from the time
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        run: cat summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: discovery-gate
          path: |
            gate-results
            compare.xml
