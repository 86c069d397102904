#!/usr/bin/env bash
# Records docs/demo.svg, the README's terminal, from real runs on a real node.
# Run it as `./dev exec scripts/record.sh`. It needs asciinema 2 and npx.
set -euo pipefail
script=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)/record.sh
root=${script%/scripts/*}

# Whoever records it, the namespace is dev-you.
user=--workspace_status_command='sh status.sh; echo BUILD_USER you'

# play ARGS: types `bazel run ARGS`, and runs it without Bazel's own progress.
play() {
  local line="bazel run $*" i
  printf '\033[1;32m$\033[0m '
  for ((i = 0; i < ${#line}; i++)); do
    printf %s "${line:i:1}"
    sleep 0.02
  done
  echo
  bazel run --ui_event_filters=-info,-stdout --noshow_progress --show_result=0 "$user" "$@" || (($? == 1))
  sleep 3
}

if [[ ${1:-} == --play ]]; then
  play //frontend:stack -- apply
  clear
  play //frontend:stack -- diff --shallow --set=log_level=warn
  play //frontend:stack -- apply
  sleep 1 && echo
  exit
fi

scratch=$(mktemp -d)
cd "$root/examples/shop"
trap 'devcluster down "$scratch/cluster"; bazel shutdown; rm -rf "$scratch"' EXIT
devcluster up "$scratch/cluster" --node=real --while-pid $$
SHOP_REGISTRY=$(cat "$scratch/cluster/registry")
export SHOP_REGISTRY KUBECONFIG=$scratch/cluster/kubeconfig

bazel build "$user" //frontend:stack
asciinema rec --quiet --cols=120 --rows=26 --command "$(printf '%q --play' "$script")" "$scratch/demo.cast"
npx --yes svg-term-cli@2.1.1 --in "$scratch/demo.cast" --out "$root/docs/demo.svg" --no-cursor --padding=12
