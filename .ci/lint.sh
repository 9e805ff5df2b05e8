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

# refuse_includes PATTERN FOLDER...: no file of src/ outside those folders, or files, includes a header that matches.
refuse_includes() {
  local allowed
  allowed=$(IFS='|' && echo "${*:2}")
  ! grep -rnE "^\s*#\s*include [<\"]($1)" src | grep -vE "^src/($allowed)[/:]"
}

# Calls go one way. Only the module's start knows the backends, whose tables it hands to the context.
stage_layers() {
  local status=0
  refuse_includes '\.\./' none || status=1
  refuse_includes cli/ cli || status=1
  refuse_includes bind/ bind cli/session.c || status=1 # for the inline traceback handler
  refuse_includes 'lumat\.h' cli bind || status=1
  refuse_includes io/ bind io || status=1
  refuse_includes ops/ bind io ops || status=1
  refuse_includes dist/ bind dist || status=1
  refuse_includes cpu/ cpu bind/module.c || status=1
  refuse_includes cuda/ cuda dist bind/module.c || status=1
  refuse_includes 'lua\w*\.h|lauxlib\.h' bind cli || status=1
  refuse_includes '(cuda|cublas|cusolver|cusparse|cuComplex|nvrtc|nccl|library_types)\w*\.h>' cuda dist || status=1
  return $status
}
