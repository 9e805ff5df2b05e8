# shellcheck shell=bash
# The stages that build and run. Each has a shell of its own, so it may set variables freely.
: "${root:?}" "${job_folder:?}" "${job_slots:?}"

install_test_packages() { install_build_packages && install_packages lua-busted; }

sum_up() {
  print_failures 12 20
  print_counts
}

# The specs of .npz files, of pictures and of several ranks skip what needs these.
stage_tests() {
  install_packages python3-scipy gnuplot-nox=gnuplot luajit=luajit openmpi-bin=mpirun && ensure_built || return
  [[ -f $build/lumat-dist.so ]] || { say "the specs of several ranks need a build with MPI" && return 1; }
  scripts/test
}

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
lm.help(lm.solve)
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

# OpenMP's library is not instrumented, so each context keeps to its own thread.
stage_tsan() {
  build=$root/build-tsan
  install_build_packages &&
    cmake -S "$root" -B "$build" --log-level=ERROR -DLUMAT_SANITIZE_THREADS=ON -DLUMAT_CUDA=OFF -DLUMAT_MPI=OFF &&
    cmake --build "$build" --parallel "$(nproc)" --target unit_host_threads &&
    OMP_NUM_THREADS=1 "$build/unit/host_threads"
}

# require_families SAMPLE: that list of files must hold every kernel of the source, for each architecture.
require_families() {
  local entries entry architecture missing=0
  entries=$("$build/lumat" scripts/lib/kernel_entries.lua src/cuda/kernels/*) || return
  for entry in $entries; do
    for architecture in ${LUMAT_COMPILE_FOR//,/ }; do
      [[ $entry/$architecture == matmul_tensor/sm_75 ]] && architecture=sm_80 # the first that has it
      grep -q "/$entry-.*\.$architecture\$" "$1" && continue
      echo "no spec outside #large needs the kernel $entry on $architecture"
      missing=1
    done
  done
  return $missing
}

# The specs only list their kernels, so that each is compiled once, whichever files need it.
stage_kernels() {
  install_test_packages && ensure_built || return
  if "$build/lumat" --info | grep 'built without CUDA'; then
    say "compiling the kernels needs the CUDA toolkit"
    return 1
  fi
  local status=0 list=$job_folder/kernels sample=$job_folder/sample
  export LUMAT_COMPILE_FOR=sm_75,sm_90 LUMAT_KERNEL_LIST=$list XDG_CACHE_HOME=$job_folder/cache
  mkdir -p "$list"
  run_specs "$LUMAT_COMPILE_FOR" cpu '' --exclude-tags=large
  LUMAT_COMPILE_FOR=sm_80 run_specs sm_80 cpu matmul_tensor --tags=sanitize
  sum_up || status=1
  (cd "$list" && "$build/lumat" "$root/.ci/sample_kernels.lua" ./*) >"$sample" || return
  require_families "$sample" || status=1
  echo "compiling $(wc -l <"$sample") of $(find "$list" -type f | wc -l) kernels"
  (cd "$list" && xargs -n 1 -P "$job_slots" "$build/compile_kernel" <"$sample") || status=1
  return $status
}
