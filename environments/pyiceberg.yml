# The outside reader of `make test`, in .env-pyiceberg/. It needs a newer Python than .env/ has.
name: tarn-pyiceberg
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13.16
  - pyiceberg=0.11.1
  - pyarrow=25.0.0
  - psycopg2=2.9.11
  - sqlalchemy=2.1.4
