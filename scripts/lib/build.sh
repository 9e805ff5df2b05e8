# shellcheck shell=bash
# Installing packages and building. All messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$root/build

say() { echo "lumat: $*" >&2; }

# is_installed PACKAGE[=COMMAND]: with a command, any copy of it will do.
is_installed() {
  if [[ $1 == *=* ]]; then
    command -v "${1#*=}" >/dev/null
  else
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
  fi
}

run_apt() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" "$@" >&2 </dev/null
}

# install_packages PACKAGE[=COMMAND]...: on a system without apt, CMake names what is missing.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  for package; do is_installed "$package" || missing+=("${package%=*}"); done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  run_apt update || true # one dead source need not stop the others
  run_apt install -y --no-install-recommends "${missing[@]}" && return
  say "could not install them; as root, run: apt-get install ${missing[*]}"
  return 1
}

install_build_packages() {
  install_packages gcc=cc libc6-dev cmake=cmake make=make pkg-config=pkg-config \
    libluajit-5.1-dev libopenblas-openmp-dev liblapacke-dev zlib1g-dev libcsv-dev libzip-dev libedit-dev \
    libopenmpi-dev=mpicc openmpi-bin=mpirun
}

# cache_value FOLDER NAME
cache_value() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }

# CMake's files hold absolute paths, so a folder that has moved is configured anew, as it was.
renew_if_moved() {
  local folder=$1 settings
  [[ -f $folder/CMakeCache.txt ]] || return 0
  [[ $(cache_value "$folder" CMAKE_HOME_DIRECTORY) -ef $root &&
    $(cache_value "$folder" CMAKE_CACHEFILE_DIR) -ef $folder ]] && return
  mapfile -t settings < <(sed -nE -e 's/^(LUMAT_\w+:BOOL|CMAKE_BUILD_TYPE:STRING)=/-D&/p' \
    -e 's/^CMAKE_GENERATOR:INTERNAL=/-G/p' "$folder/CMakeCache.txt")
  rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles" "$folder/bench/CMakeFiles"
  cmake -S "$root" -B "$folder" --log-level=NOTICE "${settings[@]}"
}

# build_in FOLDER [CMAKE OPTION...]
build_in() {
  local folder=$1
  shift
  mkdir -p "$folder" || return
  say "building in $folder"
  (
    flock 9 && renew_if_moved "$folder" &&
      cmake -S "$root" -B "$folder" --log-level=NOTICE "$@" &&
      cmake --build "$folder" --parallel "$(nproc)"
  ) 9>"$folder/lock" >&2 </dev/null
}

# checksum PATH...: of contents and not times, so that a copy of an up-to-date checkout is up to date.
checksum() {
  (cd "$root" && find "$@" -type f -exec cksum {} + 2>/dev/null | LC_ALL=C sort | cksum) || true
}
source_checksum() { checksum CMakeLists.txt cmake packaging src lua spec/unit spec/fuzz bench/CMakeLists.txt bench/vendor; }
product_checksum() { checksum build/lumat build/liblumat.so.0; }

# Leaves build/ up to date. Starting the program shows whether its libraries are installed.
ensure_built() {
  local sources stamp=$build/built-from
  sources=$(source_checksum)
  [[ -f $stamp && $(<"$stamp") == "$sources $(product_checksum)" ]] &&
    "$build/lumat" --version >/dev/null 2>&1 && return
  install_build_packages && build_in "$build" && echo "$sources $(product_checksum)" >"$stamp"
}
