#!/bin/sh
# Runs every engine in the build on a small table, and checks the tool's reports and refusals.
# Usage: bench/smoke.sh PATH-TO-BENCH
set -eu

bench=${1:?usage: bench/smoke.sh PATH-TO-BENCH}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/data"
echo mine >"$work/data/bystander"

fail() {
    echo "bench/smoke.sh: $*" >&2
    exit 1
}

run() {
    "$bench" --dir "$work/data" --quiet "$@" >"$work/out" || fail "failed with: $*"
}

# Prints a field from each line of the last run that has the given workload.
field() {
    sed -n "/\"workload\":\"$1\"/s/.*\"$2\":\([^,}]*\).*/\1/p" "$work/out"
}

agree() {
    sums=$(field "$1" checksum | grep -v null | sort -u)
    [ "$(echo "$sums" | wc -w)" -eq 1 ] || fail "$1 should have one checksum, not: $sums"
}

refused() {
    wanted=$1
    shift
    status=0
    "$bench" --dir "$work/data" --rows 1 "$@" >"$work/out" 2>"$work/err" || status=$?
    [ "$status" -eq 2 ] || fail "$* gave status $status, not 2"
    grep -qF -e "$wanted" "$work/err" || fail "the message for $* does not name $wanted"
}

engines=$("$bench" --list | awk '/^Workloads/ { exit } /^ / && !/not in this build/ { print $1 }')
workloads=$("$bench" --list | awk 'found { print $1 } /^Workloads/ { found = 1 }')
[ -n "$engines" ] || fail "--list shows no engines"
[ -n "$workloads" ] || fail "--list shows no workloads"

run --rows 1234 --json
for workload in $workloads; do
    for engine in $engines; do
        field "$workload" engine | grep -qx "\"$engine\"" || fail "no $workload for $engine"
    done
    agree "$workload"
    figures="ops_per_s p50_us p99_us p999_us"
    [ "$workload" != disk ] || figures="disk_bytes bytes_per_row"
    for figure in $figures; do
        field "$workload" "$figure" | awk '!($1 + 0 > 0) { bad = 1 } END { exit bad || !NR }' ||
            fail "$workload has no $figure"
    done
done
field put-sync engine | grep -qx '"floor"' || fail "put-sync has no floor"
[ "$(field get-missing checksum | sort -u)" = '"0000000000000000"' ] || fail "get-missing found rows"
[ "$(field put checksum)" = "$(field disk checksum)" ] || fail "put and the load wrote other rows"
for workload in index-eq index-range; do
    ! field "$workload" checksum | grep -q 0000000000000000 || fail "$workload found no rows"
done
first_sum=$(field disk checksum | sort -u)

run --rows 1234 --workloads get,disk --seed 2 --runs 2 --json
[ "$(field disk checksum | sort -u)" != "$first_sum" ] || fail "--seed does not change the data"

# Engines that the clock stops at different points must still be comparable.
run --rows 999 --workloads put,newest,mixed --threads 3 --duration 0.05 --memory 8M \
    --value-size 300 --read-share 0.9 --skew 1 --json
agree newest

# The tool reads each table back, so a lost increment or two winners of one version fail the run.
run --rows 4000 --workloads put-indexed,index-eq,counter,cas --threads 3 --skew 2 --memory 8M --json
agree put-indexed
agree index-eq
agree counter

run --rows 40 --workloads put-indexed,counter,cas --durability durable --value-size 0 --json
agree cas

run --rows 100 --workloads mixed --durability durable --value-size 0 --rate 2000 --json
field mixed ops_per_s | awk '$1 > 2001 { exit 1 }' || fail "--rate was exceeded"

run --rows 1 --workloads put,get,index-range,cas,disk
grep -q '^get  *[0-9]' "$work/out" || fail "the table has no row for get"

"$bench" --help | grep -q '^Usage' || fail "--help shows no usage"
refused --bogus --bogus
refused stray stray
refused --rows --rows
refused --rows --rows 0
refused --rows --rows -5
refused --rows --rows 12x
refused --threads --threads 0
refused --runs --runs 1000
refused nosuch --engines widecol,nosuch
refused nosuch --workloads nosuch
refused workload --workloads get,
refused --memory --memory 1M
refused --memory --memory 99999999999999G
refused --value-size --memory 8M --value-size 1M
refused --durability --durability maybe
refused --read-share --read-share 1.5
refused --skew --skew nan
refused --duration --duration 0
refused --rate --rate fast

[ "$(ls -A "$work/data")" = bystander ] || fail "the directory was not left as it was found"
echo "widecol-bench: ok ($(echo "$engines" | paste -sd' ' -))"
