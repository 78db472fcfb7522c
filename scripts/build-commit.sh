#!/usr/bin/env bash
# Usage: build-commit.sh COMMIT ENVIRONMENT FOLDER
#
# Builds the extension of another commit into FOLDER/installed, without optimization. A later call
# compiles only what differs.
set -euo pipefail

if ! commit=$(git rev-parse --verify --quiet "$1^{commit}"); then
  echo "\"$1\" is no commit. Name one, as in: make test-upgrade FROM=HEAD" >&2
  exit 2
fi
environment=$2
folder=$(realpath --canonicalize-missing "$3")

mkdir -p "$folder/source"
GIT_INDEX_FILE=$folder/index git --work-tree="$folder/source" read-tree --reset -u "$commit"
cmake -S "$folder/source" -B "$folder/build" -G Ninja -DCMAKE_PREFIX_PATH="$environment" \
  -DCMAKE_CXX_COMPILER="$environment/bin/x86_64-conda-linux-gnu-c++" \
  -DCMAKE_BUILD_TYPE=None -DTARN_UNIT_TESTS=OFF -DTARN_WERROR=OFF
cmake --build "$folder/build" --target tarn install_script
rm -rf "$folder/installed"
DESTDIR=$folder/installed cmake --install "$folder/build" --component extension
