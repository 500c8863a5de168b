#!/bin/bash
# Checks Yuree's drivers on this machine, and times them against upstream IREE, within 8 minutes.
#
#   run.sh [DRIVER...]    default: every driver that the bundle was made for
#
# It uses each driver's first device, and keeps the output of each step in $LOGS (default: a new
# temporary folder). bin/iree-benchmark-module is the IREE project's (Apache-2.0 with LLVM exceptions).
set -u
export LC_ALL=C

readonly BUDGET=470 # seconds, which leaves time to end a step that hangs
readonly LEVEL=1.05 # the most time that still counts as level with upstream's

bundle=$(cd "$(dirname "$0")" && pwd)
mapfile -t packed < <(ls "$bundle/kernels")
drivers=("${@:-${packed[@]}}")
for driver in "${drivers[@]}"; do
    if [[ ! -f $bundle/kernels/$driver ]]; then
        echo "usage: run.sh [DRIVER...]; this bundle has ${packed[*]}, and not '$driver'" >&2
        exit 2
    fi
done
logs=${LOGS:-$(mktemp -d)}
mkdir -p "$logs" && logs=$(cd "$logs" && pwd) || exit 2
rows=()
status=0

# row CHECK RESULT DETAILS
row() {
    rows+=("$(printf '%-7s %-19s %-7s %s' "$driver" "$@")")
    [[ $2 == passed ]] || status=1
}

# step NAME MOST_SECONDS PROGRAM ARGUMENT...: leaves the output in $log, and the gist in $gist.
step() {
    local left=$((BUDGET - SECONDS)) code=124
    log=$logs/$driver-$1.txt
    echo "$driver: $1" >&2
    : >"$log"
    if ((left > 0)); then
        timeout --kill-after=5 $((left < $2 ? left : $2)) "$bundle/bin/$3" "${@:4}" >"$log" 2>&1
        code=$?
    fi
    gist=$(grep . "$log" | tail -n 1 | cut -c 1-200)
    # The end-to-end runner ends with a table, whose cells are put beside their titles.
    [[ $gist =~ ^$driver\ +[0-9] ]] && gist=$(grep . "$log" | tail -n 2 | awk -F '  +' '
        NR == 1 { split($0, titles) }
        NR == 2 { for (i = 2; i <= NF; i++) printf "%s %s%s", $i, titles[i], i < NF ? ", " : "" }')
    ((code == 124)) && gist="out of time"
    ((code == 0)) || tail -n 40 "$log" | cut -c 1-400 >&2
    return $code
}

# check NAME MOST_SECONDS PROGRAM ARGUMENT...
check() {
    if step "$@"; then row "$1" passed "$gist"; else row "$1" FAILED "$gist"; fi
}

# benchmark NAME, in that benchmark's folder. It compares means, which are all that upstream gives.
benchmark() {
    local call=("--module=$driver.vmfb" "--module=$driver-timer.vmfb" --function=main)
    local peer=$driver verdict=right ours theirs details
    [[ $driver == cuda || $driver == vulkan ]] || peer=local-task
    [[ -f $driver.irpa ]] && call+=("--parameters=$driver.irpa") && verdict="weights of zero"
    { [[ ! -f answer.flags ]] ||
        step "$1-answer" 60 yuree run "$driver.vmfb" "--device=$driver" --flagfile=answer.flags; } &&
        step "$1-yuree" 60 yuree bench "${call[@]}" "--device=$driver" --duration=3 --json &&
        ours=$(sed -n 's/.*"mean_ns": *\([0-9]*\).*/\1/p' "$log") &&
        step "$1-upstream" 60 iree-benchmark-module "${call[@]}" "--device=$peer" --time_unit=ns \
            --benchmark_min_warmup_time=0.3 --benchmark_min_time=3s --benchmark_format=csv &&
        theirs=$(awk -F, '$1 ~ /^"BM_main/ { print $3 }' "$log")
    if [[ -z ${ours:-} || -z ${theirs:-} ]]; then
        row "$1" FAILED "${log##*/}: $gist"
    elif details=$(awk -v ours="$ours" -v theirs="$theirs" -v level=$LEVEL -v verdict="$verdict" 'BEGIN {
        printf "%s; %.3f ms, upstream %.3f ms: %.2fx its speed", verdict, ours / 1e6, theirs / 1e6, theirs / ours
        exit ours > theirs * level
    }'); then
        row "$1" passed "$details"
    else
        row "$1" SLOWER "$details"
    fi
}

"$bundle/bin/yuree" devices || exit 1
for driver in "${drivers[@]}"; do
    check hal-suite 60 hal-suite "$driver" "$bundle/kernels/$driver"
    for folder in "$bundle"/benchmarks/*; do
        cd "$folder" && benchmark "${folder##*/}"
    done
    check end-to-end $BUDGET yuree-e2e "$bundle/e2e" "--target-backends=$driver"
done

printf '\n%-7s %-19s %-7s %s\n' driver check result details
printf '%s\n' "${rows[@]}"
echo "It took $SECONDS s. Each step's output is in $logs."
exit $status
