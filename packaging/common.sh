# shellcheck shell=bash disable=SC2034
# What the scripts of this folder share. They run from the top of the repository, after third_party/install.
set -euo pipefail
shopt -s inherit_errexit
umask 022

native=$(realpath third_party/native)
tools=$PWD/third_party/dist
sysroot=$tools/x86_64-conda-linux-gnu/sysroot

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$1" >&2
  exit 1
}
