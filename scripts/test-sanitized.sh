#!/usr/bin/env bash
# Usage: test-sanitized.sh address|thread ENVIRONMENT [PYTEST_ARGUMENT...]
#
# Runs tests with a sanitized build, which stands in for the release build meanwhile. A report from
# any process fails the run, also where no test noticed it.
set -euo pipefail

kind=$1
environment=$2
shift 2
folder=$PWD/build/sanitize-$kind

case $kind in
  address) sanitizers=address,undefined,float-cast-overflow runtime=libasan.so ;;
  thread) sanitizers=thread runtime=libtsan.so ;;
  *) echo "\"$kind\" is neither address nor thread." >&2 && exit 2 ;;
esac

cmake -S . -B "$folder" -G Ninja -DCMAKE_PREFIX_PATH="$environment" \
  -DCMAKE_CXX_COMPILER="$environment/bin/x86_64-conda-linux-gnu-c++" -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-g1 -D_GLIBCXX_ASSERTIONS -fsanitize=$sanitizers" -DTARN_WERROR=OFF
cmake --build "$folder" --target tarn install_script unit_tests
trap 'cmake --install build >/dev/null' EXIT
cmake --install "$folder" --component extension
if [[ $kind == address ]]; then
  cmake --build "$folder" --target tarn_command
  cmake --install "$folder" --component command
fi

# The server may run as another user, who cannot enter the checkout.
reports=$(mktemp --directory)
chmod 1777 "$reports"
export ASAN_OPTIONS="log_path=$reports/asan:handle_abort=1"
export UBSAN_OPTIONS="log_path=$reports/ubsan:print_stacktrace=1"
export TSAN_OPTIONS="log_path=$reports/tsan:ignore_noninstrumented_modules=1:exitcode=0"

status=0
"$folder/unit_tests" --gtest_brief=1 || status=1
# PostgreSQL frees nothing when it exits, and a small quarantine leaves the caps on memory testable.
ASAN_OPTIONS+=:detect_leaks=0:quarantine_size_mb=16
# These would examine the sanitizer's library and memory.
left_out=(--ignore=tests/install
  --deselect=tests/test_resource_limits.py::test_a_connection_does_not_grow
  '--deselect=tests/test_large_queries.py::test_within_the_limits_the_engine_answers[filters]')
# PostgreSQL is not sanitized. The runtime must come first, and find the C++ library as it starts.
TARN_PRELOAD="$environment/lib/$runtime $environment/lib/libstdc++.so.6" \
  python -m pytest --numprocesses=2 "${left_out[@]}" "$@" || status=1

# A PANIC, which the injected faults ask for, is PostgreSQL's own abort and no finding.
{ grep --files-with-matches --null --null-data --recursive --perl-regexp \
  ' in \w*abort .*\n.* in errfinish' "$reports" || true; } |
  xargs --null --no-run-if-empty rm

if ! rmdir "$reports" 2>/dev/null; then
  grep --no-filename -E '^SUMMARY|runtime error' "$reports"/* | sort | uniq --count || true
  echo "The sanitizers' reports are in $reports." >&2
  status=1
fi
exit $status
