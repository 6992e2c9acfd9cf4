name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make lint lint-workflows
      - run: shellcheck .ci/run scripts/*.sh docker/*.sh

  # An official debug image has the same Fluent Bit as the plain one, on a Debian with a shell.
  test:
    name: Fluent Bit ${{ matrix.fluent-bit }} on ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # The oldest supported release, and the latest of each minor version.
        fluent-bit: ["3.2.3", "3.2", "4.0", "4.1", "4.2", "5.0", "5.1"]
        runner: [ubuntu-24.04]
        include:
          - fluent-bit: "5.1"
            runner: ubuntu-24.04-arm
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    container:
      image: fluent/fluent-bit:${{ matrix.fluent-bit }}-debug
      options: --init
    env:
      FLUENT_BIT: /fluent-bit/bin/fluent-bit
    steps:
      - name: Install what the tests need
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates gcc git libc6-dev make prometheus valgrind
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make test
      - if: matrix.fluent-bit == '5.1' && matrix.runner == 'ubuntu-24.04'
        run: make race

  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Pull the base images
        run: grep -ohP '(?<=_IMAGE=|_IMAGE:-)[^\s}]+' docker/Dockerfile docker/docker-compose.yml | xargs -n 1 docker pull
      - run: make test-containers

  # Debian 12 sets the oldest glibc that the packages run on.
  packages:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: golang:1.26-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory '*'
      - run: make dist
      - name: Install the .deb
        run: dpkg -i dist/*.deb && weir version
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ runner.arch }}
          path: dist/
          if-no-files-found: error
