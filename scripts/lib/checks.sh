# shellcheck shell=bash
# ./dev lint and ./dev tidy. Both run in the checkout's root.

# Build tags that hide Go files from a plain `go vet`.
GO_TAGS=realinputs,apiserver

# The rule sets of k8s/, jsonnet/ and helm/ are one product, and load each other's private files.
WARNINGS=-warnings=-bzl-visibility

# on_files PATTERN... -- COMMAND...: runs COMMAND on the matching files that git does not ignore.
on_files() {
  local patterns=() files=() file
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  shift
  while IFS= read -r -d '' file; do
    if [[ -f $file ]]; then files+=("$file"); fi
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  ((${#files[@]})) || die "git lists no file like ${patterns[*]}; is $ROOT a git checkout?"
  "$@" "${files[@]}"
}

on_starlark() { on_files '*.bzl' '*.bazel' '*/BUILD' WORKSPACE '*/WORKSPACE' -- "$@"; }

gazelle() { bazel run --noshow_progress --ui_event_filters=-info //:gazelle -- "$@"; }

# Prints the repositories of the Go modules that go.mod or the BUILD files name directly.
go_repositories() {
  {
    # As Gazelle names them: sigs.k8s.io/yaml is io_k8s_sigs_yaml.
    { go list -m -f '{{if not (or .Main .Indirect)}}{{.Path}}{{end}}' all && go list -f '{{.Module.Path}}' tool; } | awk -F / '{
      name = ""
      for (i = split($1, host, "."); i > 0; i--) name = name "_" host[i]
      for (i = 2; i <= NF; i++) name = name "_" $i
      gsub(/[^A-Za-z0-9]/, "_", name)
      print tolower(substr(name, 2))
    }'
    on_files 'tools/*BUILD.bazel' -- sed -n 's|.*"@\([a-z0-9_]*\)//.*|\1|p'
  } | grep -v 'rules_go$' | LC_ALL=C sort -u # a Bazel module, not one of go_deps
}

# Prints MODULE.bazel with go_deps' use_repo up to date. `bazel mod tidy` would
# do this, but it downloads buildozer, which a closed network forbids.
print_tidy_module() {
  local repositories
  repositories=$(go_repositories) || return
  REPOSITORIES=$repositories awk '
    $0 == ")" { listing = 0 }
    !listing { print }
    $0 == "    go_deps," {
      listing = split(ENVIRON["REPOSITORIES"], names, "\n")
      for (i = 1; i <= listing; i++) printf "    \"%s\",\n", names[i]
    }' MODULE.bazel
}

module_is_tidy() { print_tidy_module | diff -u MODULE.bazel -; }

# Only the packages with files for each system: all of ./tools would take minutes for each.
vet_other_systems() {
  GOOS=darwin GOARCH=arm64 go vet ./tools/internal/base/process ./tools/devcluster/internal/userns &&
    GOOS=windows GOARCH=amd64 go vet ./tools/internal/base/process ./tools/devcluster/internal/userns
}

# golangci-lint finds cached findings by a file's content, but stores them with its absolute
# path. In a shared cache, it would look for our exclusions in another checkout's files.
#
# It also spends much of its time collecting garbage, unless it is given room.
golangci_lint() { GOLANGCI_LINT_CACHE=$(checkout_cache lint) GOGC=400 GOMEMLIMIT=5GiB golangci-lint "$@"; }

tidy() {
  local module reference
  on_files '*.go' -- "$(go env GOROOT)/bin/gofmt" -s -w
  gazelle -mode=fix
  module=$(print_tidy_module)
  echo "$module" >MODULE.bazel
  on_starlark buildifier -lint=fix "$WARNINGS"
  go test ./tools/commandref -update
  reference=$(go run ./scripts/reference)
  echo "$reference" >docs/reference/rules.md
}

# check NAME COMMAND...: notes a failure and goes on, so that one run shows them all.
check() {
  local name=$1
  shift
  say "checking $name"
  "$@" || FAILED+=$'\n'"  $name"
}

lint() {
  FAILED=
  check "shell scripts" on_files dev .ci/run 'scripts/shims/*' '*.sh' -- shellcheck --external-sources
  check "workflows" on_files '.github/workflows/*' 'examples/ci/github/*' -- actionlint
  check "Starlark" on_starlark buildifier -mode=check -lint=warn "$WARNINGS"
  check "Go with go vet" env GOGC=400 go vet -tags "$GO_TAGS" ./...
  check "Go for other systems" vet_other_systems
  check "Go with golangci-lint" golangci_lint run --build-tags "$GO_TAGS" ./...
  check "go.mod (go mod tidy mends it)" go mod tidy -diff
  check "BUILD files (./dev tidy mends them)" gazelle -mode=diff
  check "Bazel's analysis of the checkout" with_rules_go build --nobuild //...
  check "MODULE.bazel (./dev tidy mends it)" module_is_tidy
  [[ -z $FAILED ]] || die "these checks failed:$FAILED"
}
