#!/usr/bin/env bash
# Installs Debian's Chromium for the web page's tests, unless there is one. Takes root.
set -euo pipefail
command -v chromium >/dev/null && exit
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update
apt-get -qq install --no-install-recommends \
  --option Dpkg::Options::=--force-unsafe-io chromium >/dev/null
