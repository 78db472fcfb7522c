# The conda package. scripts/package.sh adds the version from CMakeLists.txt and the requirements
# from environment.yml, and writes the whole to build/recipe/.
package:
  name: tarn
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  script:
    content:
      - cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_PREFIX_PATH="$PREFIX" -DPG_CONFIG="$PREFIX/bin/pg_config"
        -DTARN_UNIT_TESTS=OFF -DTARN_WERROR=OFF
      - cmake --build build --parallel "$CPU_COUNT"
      - cmake --install build
    # How npm reaches its registry. As secrets, they are passed on but not recorded in the package.
    secrets: [NODE_EXTRA_CA_CERTS, NPM_CONFIG_USERCONFIG, NPM_CONFIG_REGISTRY]
  dynamic_linking:
    overlinking_behavior: error

tests:
  - package_contents:
      bin: [tarn]
      files:
        - lib/tarn.so
        - share/extension/tarn.control
        - share/extension/tarn--${{ version }}.sql
  - script:
      - tarn --version

about:
  summary: A lakehouse inside PostgreSQL, with Parquet tables, time series and a data catalog
  license: PostgreSQL
  license_file: [LICENSE, NOTICES.md]
