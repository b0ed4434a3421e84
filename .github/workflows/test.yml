name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    # With an empty cache, RocksDB's C++ build comes first.
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - name: Install Rust
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --component clippy,rustfmt
          rustup default "$rust"
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/dredge
            ~/.cargo/registry
          key: dredge-${{ runner.arch }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
          restore-keys: dredge-${{ runner.arch }}-
      - run: ./dev test
      - name: Keep the servers' logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: tests/cluster/target/clusters/*/*.log
