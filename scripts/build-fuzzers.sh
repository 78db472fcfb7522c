#!/usr/bin/env bash
# Builds the libFuzzer targets in build/fuzz, with Clang and the standard library of .env's GCC.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$PWD/.env/bin
gcc=$bin/x86_64-conda-linux-gnu-c++

flags=(
  "--target=$("$gcc" -dumpmachine)"
  "--sysroot=$("$gcc" -print-sysroot)"
  "--gcc-install-dir=$(dirname "$("$gcc" -print-libgcc-file-name)")"
)
"$bin/cmake" -S . -B build/fuzz -G Ninja --log-level=WARNING -DTARN_FUZZ=ON -DTARN_UNIT_TESTS=OFF \
  -DTARN_WERROR=OFF -DCMAKE_PREFIX_PATH="$PWD/.env" -DDUCKDB_INCLUDE_DIR="$PWD/build/duckdb" \
  -DCMAKE_CXX_COMPILER="$bin/clang++-22" -DCMAKE_CXX_FLAGS="${flags[*]}"
"$bin/cmake" --build build/fuzz --target fuzz_extension fuzz_command
