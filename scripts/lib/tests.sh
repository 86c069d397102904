# shellcheck shell=bash
# ./dev quick, test, model and sweep. All run in the checkout's root.

SWEEPS=(kills stories bazel9 kubernetes model race rules_go)

# test_packages quick|slow [FLAG...]: lists packages with tests. The slow ones link
# testcluster, through which a test gets our binaries, a cluster or Bazel.
test_packages() {
  local kind='{{range .Deps}}{{if eq . "rules_k8s_stack/e2e/testcluster"}}slow {{end}}{{end}}quick'
  go list "${@:2}" -test -f "$kind {{.ImportPath}}" ./... | sed -n "s/^$1 \(.* \)*\(.*\)\.test\$/\2/p"
}

# The compiler and the linker are quicker with fewer garbage collections.
go_test() { GOGC=400 go test "$@"; }

quick_tests() {
  local packages
  packages=$(test_packages quick) || return
  # shellcheck disable=SC2086 # A word each.
  GOFLAGS=${GOFLAGS//-count=1 /} go_test $packages "$@"
}

all_tests() {
  local arg packages status=0 tags=apiserver${K8S_STACK_REAL_INPUTS:+,realinputs}
  for arg; do
    if [[ $arg == . || $arg == ./* ]]; then
      go_test "$@"
      return
    fi
  done

  quick_tests "$@" || status=1

  # These also wait, so one more fits than there are cores. The longest start first, so that no core idles at the end.
  packages=$(test_packages slow -tags "$tags") || return
  # shellcheck disable=SC2086 # A word each.
  go_test -tags "$tags" -p $(($(getconf _NPROCESSORS_ONLN) + 1)) ./e2e/{scenarios,examples,realinputs} $packages "$@" || status=1
  return "$status"
}

# Go's race detector is linked by a C compiler.
need_c_compiler() {
  local compiler
  compiler=$(go env CC)
  if ! type -P "${compiler%% *}" >/dev/null; then
    CC=$(type -P cc || type -P gcc || type -P clang) ||
      die "the race detector needs a C compiler, and PATH has none. Install gcc or clang, or name one in CC."
    export CC
  fi
}

# The race detector needs every package compiled again, which is quicker with no inlining or debug data.
check_model() {
  need_c_compiler
  CGO_ENABLED=1 go_test -tags apiserver -race -gcflags='all=-l -dwarf=false' ./tools/internal/applier/modelcheck "$@"
}

sweep_kills() { go_test ./e2e/faults -v -timeout=2h -run TestKilledAtEveryRequest -kills 0; }
sweep_stories() { go_test ./e2e/scenarios -bazel; }
sweep_bazel9() { go_test ./e2e/install -run TestRelease/Bazel_9 -bazel9-settings; }
sweep_model() { go_test ./tools/internal/applier/modelcheck -seeds 10000; }
sweep_race() { check_model -seed 3 -seeds 20; }
sweep_rules_go() { with_rules_go test //...; }

# on_kubernetes VERSION [ARGS]: runs the applier's stories on that control plane.
on_kubernetes() (
  local spec=kubernetes-server=$1
  shift
  conda_install "$spec" "$spec" kube-apiserver kube-controller-manager kube-scheduler || exit
  prepend_path "$(conda_prefix "$spec")/exposed"
  go_test ./e2e/scenarios -run '^(TestApplier|TestFailures)$' "$@"
)

sweep_kubernetes() {
  local status=0
  # These two need a StatefulSet's retention policy, and admission policies.
  on_kubernetes 1.25 -skip 'TestApplier/^volumes$|TestFailures/^denied_change$' || status=1
  on_kubernetes 1.34 || status=1
  return "$status"
}

# sweep [PART...]
sweep() {
  local part
  (($#)) || set -- "${SWEEPS[@]}"
  for part; do
    [[ " ${SWEEPS[*]} " == *" $part "* ]] || die "there is no sweep $part; choose from: ${SWEEPS[*]}"
  done
  FAILED=
  for part; do check "the sweep $part" "sweep_$part"; done
  [[ -z $FAILED ]] || die "these checks failed:$FAILED"
}
