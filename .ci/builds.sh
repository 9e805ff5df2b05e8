# shellcheck shell=bash
# The stages that build and run. Each has a shell of its own, so it may set variables freely.
: "${root:?}" "${job_folder:?}"

install_test_packages() { install_build_packages && install_packages lua-busted; }

sum_up() {
  print_failures 12 20
  print_counts
}

stage_tests() { scripts/test; }

stage_werror() { install_build_packages && build_in "$root/build-werror" -DLUMAT_WERROR=ON; }

stage_nocuda() {
  build=$root/build-nocuda
  install_test_packages && build_in "$build" -DLUMAT_CUDA=OFF -DLUMAT_WERROR=ON || return
  "$build/lumat" --info | grep 'built without CUDA' || return
  run_specs "no CUDA" cpu 'runtime|program|example' --exclude-tags=large
  sum_up
}

stage_module() {
  install_packages luajit=luajit && ensure_built || return
  LUA_CPATH="$build/?.so" luajit - <<'LUA'
local lm = require "lumat"
local x = lm.solve(lm.array { { 2, 1 }, { 1, 3 } }, lm.array { 4, 7 })
assert(math.abs(x[1] - 1) + math.abs(x[2] - 2) < 1e-14, tostring(x))
print("luajit solves on " .. lm.device())
LUA
}

stage_asan() {
  build=$root/build-asan
  install_test_packages && build_in "$build" -DLUMAT_SANITIZE=ON || return
  export LUMAT_POOL=off ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
  start_units
  run_specs asan cpu '' --exclude-tags=large
  sum_up
}

# require_compiled FOLDER: its kernel log must hold every kernel of the source.
require_compiled() {
  local entries entry missing=0
  entries=$("$build/lumat" scripts/lib/kernel_entries.lua src/cuda/kernels/*) || return
  for entry in $entries; do
    compgen -G "$1/$entry-*.cubin" >/dev/null && continue
    echo "no spec outside #sweep and #large compiles the kernel $entry"
    missing=1
  done
  echo "$(find "$1" -name '*.cubin' | wc -l) kernels compiled, of $(wc -w <<<"$entries") families"
  return $missing
}

# An empty cache, because only a kernel that is compiled anew is logged.
stage_kernels() {
  install_test_packages && ensure_built || return
  if "$build/lumat" --info | grep 'built without CUDA'; then
    say "compiling the kernels needs the CUDA toolkit"
    return 1
  fi
  export LUMAT_COMPILE_FOR=sm_75,sm_90 LUMAT_KERNEL_LOG=$job_folder/kernels XDG_CACHE_HOME=$job_folder/cache
  mkdir -p "$LUMAT_KERNEL_LOG"
  run_specs "$LUMAT_COMPILE_FOR" cpu '' --exclude-tags=sweep,large
  local status=0
  require_compiled "$LUMAT_KERNEL_LOG" || status=1
  sum_up && return $status
}
