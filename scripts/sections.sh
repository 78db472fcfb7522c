# shellcheck shell=bash
# Reads environment.yml by its headings. For the scripts that build without .env/ to source.

# Prints the packages under the given headings, one NAME=VERSION a line.
packages_under() {
  local heading
  for heading; do
    awk -v wanted="  # $heading" '
      /^  # [A-Z]/ { is_inside = $0 == wanted }
      is_inside && $1 == "-" { print $2; count++ }
      END { if (!count) { print "environment.yml has no section" wanted > "/dev/stderr"; exit 1 } }
    ' environment.yml || return
  done
}

libraries() { packages_under "What Tarn runs on" "The tarn command"; }

# Brings the environment at an absolute path up to the packages on standard input.
sync_environment() {
  local specification=build/$1.yml prefix=$2
  mkdir -p build
  {
    sed -n '/^channels:/,/^dependencies:/p' environment.yml
    sed 's/^/  - /'
  } >"$specification"
  scripts/sync-env.sh "$specification" "$prefix"
}
