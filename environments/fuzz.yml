# For `make fuzz`, in .env-fuzz/. Clang and its libFuzzer are those of .env/.
name: tarn-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llvm-tools=22.1.0 # llvm-symbolizer, for stack traces and coverage
