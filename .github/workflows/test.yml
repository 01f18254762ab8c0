# SPDX-License-Identifier: GPL-2.0-only
name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    # The harness takes its kernels and its QEMU from Debian's archive.
    container: debian:bookworm
    timeout-minutes: 120
    env:
      XDG_CACHE_HOME: /var/cache
    steps:
      - name: Install what the harness cannot install for itself
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git make python3 zstd
          git config --global --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # A new cache each month brings Debian's latest kernels.
      - id: date
        run: date +month=%Y-%m >>"$GITHUB_OUTPUT"

      - uses: actions/cache@v4
        with:
          path: |
            /var/cache/el0pmu/*
            !/var/cache/el0pmu/apt
          key: ${{ steps.date.outputs.month }}-${{ hashFiles('tools/testing/vm/vmtest/*.py', 'tools/testing/vm/*.config') }}

      - run: make test

      - run: make lint
        if: ${{ !cancelled() }}

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs
          path: build/test/**/*log
