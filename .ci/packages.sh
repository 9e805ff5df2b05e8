# shellcheck shell=bash
# The stages that install lumat and use it from outside the checkout.
: "${root:?}" "${build:?}" "${job_folder:?}"

# check_example FOLDER PROGRAM...: the main example, from that folder's examples.
check_example() {
  (cd "$job_folder" && "${@:2}" "$1/examples/batched_solve.lua")
}

# check_ranks FOLDER PROGRAM...: that program finds its plug-in.
check_ranks() {
  mpirun --allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1 --mca btl self,vader -n 2 \
    "${@:2}" "$1/examples/split_poisson.lua" 10 </dev/null | grep '^ranks  *2,'
}

check_header() {
  local flags=(-Wall -Wextra -Wpedantic -Werror -fsyntax-only)
  cc -std=c99 "${flags[@]}" -x c "$1" && c++ -std=c++98 "${flags[@]}" -x c++ "$1"
}

check_exports() {
  local symbols
  symbols=$(nm --dynamic --defined-only --format=just-symbols "$1") || return
  ! grep -vE '^(lumat_|luaopen_lumat$)' <<<"$symbols" || { say "$1 exports the symbols above" && return 1; }
}

check_with_pkg_config() {
  local prefix=$1 flags host
  read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs lumat luajit)
  for host in plain_host lua_host; do
    cc -std=c99 -Wall -Wextra -Werror "$prefix/share/lumat/examples/embedding/$host.c" "${flags[@]}" -lm \
      -o "$job_folder/$host" && LD_LIBRARY_PATH=$prefix/lib "$job_folder/$host" || return
  done
}

# It also compiles the CUDA simulation where there is nvcc.
check_with_cmake() {
  local prefix=$1 hosts=$job_folder/hosts
  PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin \
    cmake -S "$prefix/share/lumat/examples/embedding" -B "$hosts" -DCMAKE_PREFIX_PATH="$prefix" --log-level=NOTICE &&
    cmake --build "$hosts" && "$hosts/plain_host" && "$hosts/lua_host"
}

stage_install() {
  local prefix=$job_folder/prefix
  install_packages g++=c++ luajit=luajit man-db=man && ensure_built || return
  cmake --install "$build" --prefix "$prefix" >/dev/null &&
    check_header "$prefix/include/lumat.h" &&
    check_exports "$prefix/lib/liblumat.so.0" && check_exports "$prefix/lib/lua/5.1/lumat.so" &&
    [[ -z $(man --warnings -l "$prefix/share/man/man1/lumat.1" 2>&1 >/dev/null | tee /dev/stderr) ]] &&
    check_example "$prefix/share/lumat" "$prefix/bin/lumat" &&
    check_ranks "$prefix/share/lumat" "$prefix/bin/lumat" &&
    check_ranks "$prefix/share/lumat" env LUA_CPATH="$prefix/lib/lua/5.1/?.so" luajit &&
    check_with_pkg_config "$prefix" && check_with_cmake "$prefix"
}

# With no variable that points to the installed files.
check_system_copy() {
  local flags host=$job_folder/system_host
  unset LUA_CPATH LD_LIBRARY_PATH PKG_CONFIG_PATH
  read -ra flags < <(pkg-config --cflags --libs lumat)
  check_example /usr/share/lumat /usr/bin/lumat && check_example /usr/share/lumat luajit &&
    check_ranks /usr/share/lumat /usr/bin/lumat && check_ranks /usr/share/lumat luajit &&
    cc /usr/share/lumat/examples/embedding/plain_host.c "${flags[@]}" -lm -o "$host" && "$host"
}

# The .debs are installed and removed. They have names of their own, so dpkg refuses to replace a real lumat.
stage_packages() {
  local out=$job_folder/packages name=lumat-ci status=0
  install_packages dpkg-dev file=file luajit=luajit && ensure_built || return
  cpack --config "$build/CPackConfig.cmake" -B "$out" -D CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME=$name \
    -D CPACK_DEBIAN_MPI_PACKAGE_NAME=$name-mpi -D CPACK_DEBIAN_MPI_PACKAGE_DEPENDS=$name >/dev/null &&
    dpkg-deb --field "$out/$name"_*.deb Depends | grep libopenblas0-openmp | grep libluajit | grep -v mpi &&
    tar -C "$out" -xzf "$out"/lumat-*.tar.gz &&
    check_example "$out"/lumat-*/share/lumat "$out"/lumat-*/bin/lumat &&
    run_apt install -y --reinstall --no-install-recommends "$out"/*.deb || return
  check_system_copy || status=1
  run_apt purge -y $name $name-mpi && return $status
}

# Builds what is committed, so it notices a file that git does not have.
stage_rock() {
  local clone=$job_folder/clone tree=$job_folder/rocks
  install_build_packages && install_packages git=git luajit=luajit luarocks=luarocks || return
  git clone --quiet --depth 1 "file://$root" "$clone" &&
    (cd "$clone" && luarocks --lua-version 5.1 --tree "$tree" make >/dev/null) || return
  rm -rf "$clone/build-rock"
  check_example "$clone" env LUA_CPATH="$tree/lib/lua/5.1/?.so" luajit &&
    check_ranks "$clone" env LUA_CPATH="$tree/lib/lua/5.1/?.so" luajit
}
