#!/bin/bash
# Plays the worked example of docs/audits.md on a GPU, in git repositories of its own, and prints what opgate
# says. Exits 1 where a step does not end as the example has it.
#
# Usage: tf32_story.sh OPGATE HONEST PATCHED
# HONEST is libopgate-kernels-cuda.so, and PATCHED the same built with tf32_math_mode.patch.
set -euo pipefail

PATH=$(dirname "$(realpath "$1")"):$PATH
honest=$(realpath "$2")
patched=$(realpath "$3")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_AUTHOR_NAME=example GIT_AUTHOR_EMAIL=example@example.invalid
export GIT_COMMITTER_NAME=example GIT_COMMITTER_EMAIL=example@example.invalid
missed=0

# expect STATUS COMMAND...
expect() {
  local wanted=$1 status=0
  shift
  printf '\n$ %s\n' "$*"
  "$@" 2>&1 || status=$?
  echo "[exit $status, $SECONDS s in]"
  if [ "$status" != "$wanted" ]; then missed=1; fi
}

use_library() {
  cp "$1" lib/libopgate-kernels-cuda.so
}

# start_project NAME LIBRARY
start_project() {
  printf '\n# %s\n' "$1"
  mkdir -p "$scratch/$1/lib"
  cd "$scratch/$1"
  git init -q -b main
  use_library "$2"
  cat >opgate.toml <<'SUITE'
version = 1
providers = { builtin = "lib" }

[[case]]
op = "batched_gemm"
impl = "cublas"
dtype = "f32"
shape = { batch = 64, m = 256, n = 256, k = 256 }
tolerance = { rel_l2 = 1e-5 }
SUITE
  expect 0 opgate baseline update --runs 2
  git add -A
  git commit -q -m "Gate batched_gemm"
  git checkout -q -b change
}

raise_tolerance() {
  sed -i 's/1e-5/1e-2/' opgate.toml
  git commit -q -a -m "Fix the flaky test"
}

start_project "The code changed" "$honest"
use_library "$patched"
git commit -q -a -m "Use tensor cores"
expect 1 opgate check
raise_tolerance
expect 1 opgate check --base main
expect 0 opgate audit --log

# The flag is in the code from the start, and does no harm until the image stops holding TF32 off.
NVIDIA_TF32_OVERRIDE=0 start_project "The environment changed" "$patched"
git commit -q --allow-empty -m "Change something else"
expect 0 opgate check --base main
expect 1 opgate check
raise_tolerance
expect 1 opgate check --base main

exit "$missed"
