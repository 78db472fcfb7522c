#!/usr/bin/env bash
# Runs one libFuzzer target. Its corpus, and any input that fails, stay in build/fuzz.
# Usage: fuzz.sh extension|command CPU_SECONDS [LIBFUZZER_FLAG ...]
set -euo pipefail
cd "$(dirname "$0")/.."
target=$1
seconds=$2
shift 2

corpus=build/fuzz/corpus/$target
mkdir -p "$corpus"
export ASAN_SYMBOLIZER_PATH=$PWD/.env-fuzz/bin/llvm-symbolizer
export UBSAN_OPTIONS=print_stacktrace=1
exec "build/fuzz/tests/fuzz/fuzz_$target" "--cpu-seconds=$seconds" "--seeds=$corpus" \
  "-dict=tests/fuzz/$target.dict" "-artifact_prefix=build/fuzz/$target-" -max_len=9000 -timeout=60 \
  -entropic_scale_per_exec_time=1 -print_funcs=0 -print_final_stats=1 "$@" "$corpus"
