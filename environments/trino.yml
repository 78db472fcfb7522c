# Trino for `make demo-cluster` and `make test-cluster`, in .env-trino/. With Java it takes 1.4 GB.
name: tarn-trino
channels:
  - conda-forge
  - nodefaults
dependencies:
  - trino-server=434
