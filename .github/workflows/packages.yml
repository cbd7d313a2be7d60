name: packages

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: windows
            runner: windows-2022
            targets: x86_64-pc-windows-msvc
            packages: c love defold unity unreal
          - name: macos
            runner: macos-15
            targets: aarch64-apple-darwin x86_64-apple-darwin
            packages: c love defold unity unreal
          # A library loads on the glibc that it was built with, and on later ones.
          - name: linux
            runner: ubuntu-22.04
            targets: x86_64-unknown-linux-gnu
            packages: c love defold unity unreal
          - name: linux-arm64
            runner: ubuntu-22.04-arm
            targets: aarch64-unknown-linux-gnu
            packages: c love defold unreal
          # The runner has the NDK, and sets ANDROID_NDK_HOME.
          - name: android
            runner: ubuntu-24.04
            targets: aarch64-linux-android armv7-linux-androideabi
            packages: c defold unity unreal
          - name: ios
            runner: macos-15
            targets: aarch64-apple-ios
            packages: c defold unity unreal
    env:
      TARGETS: ${{ matrix.targets }}
      PACKAGES: ${{ matrix.packages }}
    steps:
      # The parts share their text files, which must not differ in their line endings.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Build
        run: |
          options=()
          for target in $TARGETS; do
            rustup target add "$target"
            options+=(--target "$target")
          done
          for package in $PACKAGES; do
            cargo xtask package "$package" "${options[@]}"
          done
          COPYFILE_DISABLE=1 tar -cf ${{ matrix.name }}.tar dist
      - uses: actions/upload-artifact@v4
        with:
          name: part-${{ matrix.name }}
          path: ${{ matrix.name }}.tar
          retention-days: 1

  # Each platform's files have paths of their own, so laying the parts over each other gives whole packages.
  assemble:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        package: [c, love, defold, unity, unreal]
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: part-*
          merge-multiple: true
      - run: for part in *.tar; do tar -xf "$part"; done
      - uses: actions/upload-artifact@v4
        with:
          name: tickwire-${{ matrix.package }}
          path: dist/${{ matrix.package }}
          if-no-files-found: error
