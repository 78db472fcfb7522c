#!/usr/bin/env bash
# Builds the conda package into build/channel, a channel from which it can be installed.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/sections.sh

tools=$PWD/build/packaging
packages_under Packaging | sync_environment packaging "$tools"

as_list() { sed -E 's/^([^=]+)=/    - \1 ==/'; }

# In a folder of its own, since all that lies beside a recipe goes into the package.
mkdir -p build/recipe
{
  sed -nE 's/^project\(tarn VERSION ([0-9.]+).*/context:\n  version: "\1"\n/p' CMakeLists.txt
  cat packaging/recipe.yaml
  printf '\nrequirements:\n  build:\n'
  packages_under Build | as_list
  printf '  host:\n'
  libraries | as_list
  # The other libraries follow from the host's. The engine is exact, since answers depend on it.
  printf '  run:\n'
  libraries | sed -nE 's/^postgresql=(([0-9]+).*)/    - postgresql >=\1,\2.*/p'
  libraries | grep duckdb | as_list
} >build/recipe/recipe.yaml

# The build gets a HOME of its own, where npm would not find the user's mirror or proxy.
export NPM_CONFIG_USERCONFIG=${NPM_CONFIG_USERCONFIG:-$HOME/.npmrc}
PATH=$tools/bin:$PATH rattler-build build --recipe build/recipe --channel conda-forge \
  --output-dir build/channel "$@"
echo "Install it with: micromamba create -n tarn -c $PWD/build/channel -c conda-forge tarn"
