# shellcheck shell=bash
# Runs spec files and unit programs as parallel jobs, and sums them up. Source build.sh first.
#
# A job's log holds the "[pass]", "[fail]" and "[skip]" lines of spec/support/progress.lua.
# These variables say how the next jobs run:
: "${root:?}" "${build:?}"
job_slots=${LUMAT_TEST_JOBS:-$(nproc)}
job_seconds=${LUMAT_TEST_TIMEOUT:-900}
job_archive=/dev/null # gets each job's whole log
job_wrapper=()        # goes before the program

job_folder=$(mktemp -d)
job_count=0
trap 'rm -rf "$job_folder"' EXIT

# Where Debian and Ubuntu put busted, which not every LuaJIT searches.
export LUA_PATH="${LUA_PATH:-;;};/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
export LUA_CPATH="${LUA_CPATH:-;;};/usr/lib/$HOSTTYPE-linux-gnu/lua/5.1/?.so"
[[ ${LUMAT_TEST_DATA:-/} == /* ]] || LUMAT_TEST_DATA=$PWD/$LUMAT_TEST_DATA

# --- One job ---

# explain_end LOG STATUS: a failure for a job that ended badly, unless a spec has reported it.
explain_end() {
  local cause="exit status $2"
  (($2 == 124)) && cause="timed out after $job_seconds s"
  if grep -aq '^=========.* SUMMARY: [1-9]' "$1"; then
    echo "[fail] compute-sanitizer has reports"
    grep -a '^========= .' "$1" | sed -n '2,7s/^=*/   /p'
  elif ! grep -aq '^\[done\]' "$1"; then
    echo "[fail] $cause, in: $(sed -n 's/^\[start\] //p' "$1" | tail -n 1)"
    grep -av '^\[[a-z]*\] ' "$1" | sed -n '1,6s/^/    /p'
  elif (($2 != 0)) && ! grep -aq '^\[fail\]' "$1"; then
    echo "[fail] $cause after the last spec"
    sed '1,/^\[done\]/d' "$1" | sed -n '1,6s/^/    /p'
  fi
}

# run_job LOG TITLE COMMAND...
run_job() {
  local log=$1 title=$2 start=$SECONDS status=0 ending verdict=ok
  shift 2
  timeout --kill-after=5 "$job_seconds" "$@" >"$log" 2>&1 </dev/null &
  trap 'kill $! 2>/dev/null; exit 143' TERM
  wait $! 2>/dev/null || status=$?
  ending=$(explain_end "$log" "$status") || true
  printf '\n%s\n[job] %d s %s\n' "$ending" $((SECONDS - start)) "$title" >>"$log"
  grep -aq '^\[fail\]' "$log" && verdict=FAILED
  printf '%-6s %4d s  %s\n' $verdict $((SECONDS - start)) "$title" >&2
  { flock 1 && echo "=== $title" && cat "$log"; } >>"$job_archive"
}

# start_job TITLE COMMAND...: returns once the job has a slot.
start_job() {
  # A job's timeout has a process group of its own, which an interrupt from the terminal misses.
  trap 'kill $(jobs -p) 2>/dev/null; exit 130' INT TERM
  while (($(jobs -pr | wc -l) >= job_slots)); do wait -n || true; done
  job_count=$((job_count + 1))
  run_job "$job_folder/$((job_count + 10000)).log" "$@" &
}

# --- Choosing and starting jobs, from the project's root ---

# spec_files [PATTERN]: the slowest first, as far as tags and sizes tell.
spec_files() {
  local file
  find spec -name '*_spec.lua' | grep -E -- "${1:-.}" | while read -r file; do
    echo "$(grep -cE -m 1 '#(sweep|large)' "$file") $(wc -c <"$file") $file"
  done | sort -k1,1nr -k2,2nr | cut -d ' ' -f 3-
}

# start_spec LABEL DEVICE FILE [BUSTED OPTION...]
# Jobs share the cores, so each gets two threads, which do not spin while they wait.
start_spec() {
  start_job "$3 ($1)" env LUMAT_DEVICE="$2" OMP_NUM_THREADS="${OMP_NUM_THREADS:-2}" OMP_WAIT_POLICY=passive \
    "${job_wrapper[@]}" "$build/lumat" spec/run.lua --output=spec/support/progress.lua "${@:4}" "$3"
}

# start_program TITLE COMMAND...: one test, which passes by its exit status.
start_program() {
  # shellcheck disable=SC2016
  start_job "$1" sh -c '"$@" && printf "\n[pass] %s\n[done]\n" "$0"' "$@"
}

start_units() {
  local program
  for program in "$build"/unit/*; do
    [[ -x $program ]] || continue
    start_program "unit/${program##*/}" "$program"
  done
}

# run_specs LABEL DEVICE PATTERN [BUSTED OPTION...]: in parallel, and then each #exclusive one alone.
run_specs() {
  local label=$1 device=$2 files file
  mapfile -t files < <(spec_files "$3")
  shift 3
  for file in "${files[@]}"; do start_spec "$label" "$device" "$file" --exclude-tags=exclusive "$@"; done
  wait
  for file in "${files[@]}"; do
    grep -q '#exclusive' "$file" || continue
    start_spec "$label, alone" "$device" "$file" --tags=exclusive "$@"
    wait
  done
}

# --- Summing up the jobs so far ---

job_logs() { find "$job_folder" -maxdepth 1 -name '*.log' | sort | xargs -r -d '\n' cat; }

# count_of pass|fail|skip
count_of() { job_logs | grep -ac "^\[$1\]" || true; }

# print_failures LINES FAILURES: at most so many lines of each failure, and so many failures of each job.
print_failures() {
  job_logs | awk -v lines="$1" -v most="$2" '
    /^\[fail\]/ { left = ++failures <= most ? lines : 0 }
    !/^(\[fail\]|    )/ { left = 0 }
    left-- > 0 { text = text substr($0, 1, 240) "\n" }
    /^\[job\]/ {
      sub(/^\[job\] [0-9]+ s /, "")
      if (failures) printf "%s: %d failed\n%s\n", $0, failures, text
      failures = 0; text = ""
    }'
}

# print_slowest COUNT
print_slowest() { job_logs | sed -n 's/^\[job\] /  /p' | sort -nr | sed -n "1,$1p"; }

# Prints the closing line. Fails unless something passed and nothing failed.
print_counts() {
  echo "$(count_of pass) passed, $(count_of fail) failed, $(count_of skip) skipped"
  (($(count_of pass) > 0 && $(count_of fail) == 0))
}

forget_jobs() { rm -f "$job_folder"/*.log; }
