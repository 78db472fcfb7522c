# The package, `make install` and NOTICES.md take their lists from these sections, by heading. So a
# library that Tarn links or embeds belongs in one of the first two.
name: tarn
channels:
  - conda-forge
  - nodefaults
dependencies:
  # What Tarn runs on
  - postgresql=18.6
  - libduckdb=1.5.1
  - duckdb-extension-httpfs=1.5.1 # loaded only to read from S3
  - libcurl=8.23.0
  - zlib=1.3.2
  - croaring=4.7.0
  - libstdcxx=16.2.0
  # The tarn command
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - expat=2.8.5
  - libiconv=1.18
  - libutf8proc=2.11.3
  - libzip=1.12.1
  - nlohmann_json=3.12.0
  - openssl=3.6.5
  - simdjson=4.6.11
  - zstd=1.5.7
  # Build
  - cmake=4.4.4
  - gxx_linux-64=16.2.0
  - make=4.4.1
  - ninja=1.13.2
  - nodejs=26.10.0 # npm fetches duckdb.h and the demo's data
  - pkg-config=0.29.2
  - sysroot_linux-64=2.17 # PostgreSQL's headers include xlocale.h, which later ones lack
  # Packaging
  - rattler-build=0.63.0
  # Tests, demo and benchmark
  - duckdb-cli=1.5.1
  - gtest=1.18.0
  - jsonschema=4.26.0
  - minio-server=2025.01.20.14.49.07
  - pandas=3.0.6
  - prometheus_client=0.26.0 # parses /metrics
  - psycopg=3.3.3
  - pyarrow=25.0.0
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - python=3.12.15
  - python-duckdb=1.1.3 # the last build with the TPC-H generator linked in
  - sqlalchemy=2.1.4
  - xlsxwriter=3.2.9
  # Linters
  - clang-22=22.1.0 # precompiles headers for clang-tidy, so the versions must match
  - clang-tools=22.1.0
  - mypy=1.20.0
  - ruff=0.16.9
  - shellcheck=0.11.0
