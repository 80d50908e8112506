name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable --no-self-update
      - if: runner.os != 'Linux'
        run: pipx run maturin build --out dist
      - if: runner.os == 'Linux'
        # The programs hold their C library, so they start sooner and run on any distribution.
        run: |
          rustup component add llvm-tools
          pipx run maturin build --out dist --pgo --interpreter python3 -- -C target-feature=+crt-static \
            -C link-arg=-Wl,-z,pack-relative-relocs,-z,keep-text-section-prefix
      - name: Try the programs
        run: |
          pipx install dist/*.whl
          test "$(tollbar --version)" = "tollbar ${GITHUB_REF_NAME#v}"
          tollbar replay docs/examples/session.jsonl
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.os }}
          path: dist/*.whl

  release:
    needs: wheel
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          packaging/assemble.py --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --out dist \
            dist/*linux*x86_64.whl dist/*linux*aarch64.whl dist/*macosx*.whl dist/*win_amd64.whl
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- dist/*
