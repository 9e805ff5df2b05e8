# shellcheck shell=bash
# The stages that read the source.
: "${root:?}" "${build:?}"

stage_format() {
  install_packages clang-format=clang-format || return
  find src spec bench examples \( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.inc' \) \
    -exec clang-format --dry-run --Werror {} +
}

stage_luacheck() { install_packages lua-check=luacheck && luacheck --quiet --no-color .; }

stage_shellcheck() {
  install_packages shellcheck=shellcheck &&
    find scripts .ci -type f ! -name '*.lua' -exec shellcheck --external-sources {} +
}

# Debian has no lua-language-server, so it comes from conda-forge.
stage_types() {
  local tools=${XDG_CACHE_HOME:-$HOME/.cache}/lumat-ci/lua-language-server
  PATH=$PATH:$tools/bin
  if ! command -v lua-language-server >/dev/null; then
    say "installing lua-language-server in $tools"
    micromamba create --yes --quiet --prefix "$tools" --channel conda-forge lua-language-server || return
  fi
  lua-language-server --check "$root" --checklevel=Warning --configpath "$root/.luarc.json" \
    --logpath "$root/build-types/log" --metapath "$root/build-types/meta" | tr '\r' '\n' | grep -vE '^[ >=]*([0-9]+/[0-9]+.*)?$'
}

# The C files that the build compiles, less the generated ones.
stage_tidy() {
  install_packages clang-tidy=clang-tidy libomp-dev && ensure_built || return
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$build/compile_commands.json" | grep -v '/lm_embedded_' | sort -u |
    xargs -d '\n' -n 4 -P "$(nproc)" clang-tidy --quiet -p "$build" 2>&1 | sed '/^[0-9]* warnings\? generated\.$/d'
}
