#!/usr/bin/env bash
# Builds Tarn and installs it outside the checkout, which it then does not need.
# Usage: install.sh PREFIX [PG_CONFIG]
#
# PREFIX becomes a conda environment with the libraries. It also gets PostgreSQL and Tarn, unless
# PG_CONFIG names another installation for Tarn to go into.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/sections.sh

fail() {
  echo "$1" >&2
  exit 2
}

[[ ${1:-} ]] || fail "Say where to install: make install PREFIX=DIR [PG_CONFIG=PATH]"
prefix=$(realpath --canonicalize-missing "${1/#\~\//$HOME/}")
if [[ ${2:-} ]]; then
  pg_config=$(command -v "${2/#\~\//$HOME/}") || fail "There is no program $2."
  pg_config=$(realpath --no-symlinks "$pg_config")
  version=$("$pg_config" --version)
  [[ $version == "PostgreSQL 18"* ]] || fail "Tarn needs PostgreSQL 18, but $2 belongs to $version."
  [[ -f $("$pg_config" --includedir-server)/postgres.h ]] ||
    fail "The installation of $2 lacks PostgreSQL's server headers; install its development package."
  for flag in --bindir --pkglibdir --sharedir; do
    folder=$("$pg_config" "$flag")
    [[ -w $folder ]] || fail "You may not write to $folder; run this as a user who may."
  done
  packages=$(libraries | grep -v '^postgresql=')
else
  pg_config=$prefix/bin/pg_config
  packages=$(libraries)
fi
if [[ -e $prefix && ! -d $prefix/conda-meta ]]; then
  rmdir "$prefix" 2>/dev/null || fail "$prefix must be new, empty or a conda environment."
fi

tools=$PWD/build/tools
sync_environment libraries "$prefix" <<<"$packages"
packages_under Build | sync_environment tools "$tools"
export PATH=$tools/bin:$PATH

# Afresh, since what CMake has found belongs to the last prefix.
cmake --fresh -S . -B build/install -G Ninja -DTARN_UNIT_TESTS=OFF -DTARN_WERROR=OFF \
  -DCMAKE_CXX_COMPILER="$tools/bin/x86_64-conda-linux-gnu-c++" \
  -DPG_CONFIG="$pg_config" -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_INSTALL_RPATH="$prefix/lib;$("$pg_config" --libdir)"
cmake --build build/install
cmake --install build/install
echo "Installed. To try it, run: $("$pg_config" --bindir)/tarn up"
