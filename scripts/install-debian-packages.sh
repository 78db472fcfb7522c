#!/usr/bin/env bash
# Installs those of the named programs that are missing, from Debian's packages. Takes root.
set -euo pipefail
missing=()
for program; do
  PATH=$PATH:/usr/sbin command -v "$program" >/dev/null || missing+=("$program")
done
((${#missing[@]})) || exit 0
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update
apt-get -qq install --no-install-recommends \
  --option Dpkg::Options::=--force-unsafe-io "${missing[@]}" >/dev/null
