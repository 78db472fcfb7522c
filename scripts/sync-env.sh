#!/usr/bin/env bash
# Creates a conda environment from its specification, or brings an existing one up to it.
# Usage: sync-env.sh SPECIFICATION ABSOLUTE_PREFIX
set -euo pipefail
specification=$1
prefix=$2

if command -v micromamba >/dev/null; then
  action=create
  [[ -d $prefix/conda-meta ]] && action=install
  exec micromamba "$action" --yes --prefix "$prefix" --file "$specification"
fi

for tool in mamba conda; do
  if command -v "$tool" >/dev/null; then
    action=create
    [[ -d $prefix/conda-meta ]] && action=update
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      exec "$tool" env "$action" --prefix "$prefix" --file "$specification"
  fi
done

cat >&2 <<'MESSAGE'
Tarn takes PostgreSQL, DuckDB and its compiler from conda-forge, and needs micromamba, mamba or
conda on PATH to fetch them. The smallest is micromamba, a single executable: install it with your
package manager (such as `brew install micromamba`) or as its guide says, then run make again.

  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
MESSAGE
exit 1
