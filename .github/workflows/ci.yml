name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # The formatter's and the linters' verdicts depend on their versions.
    container:
      image: debian:12
      # ThreadSanitizer turns address randomisation off, and the reader's tests use io_uring.
      options: --security-opt seccomp=unconfined
    timeout-minutes: 40
    steps:
      - run: apt-get update -qq && apt-get install -qq --yes git ca-certificates bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
