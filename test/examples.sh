#!/bin/sh
# Runs each example and compares what it prints. Usage: examples.sh PROGRAM-DIR [flights.csv.gz]
. test/common.sh
programs=$1
real_flights=${2-}

# Usage: expect_output NAME EXPECTED-FILE COMMAND...
expect_output() {
    name=$1 expected=$2
    shift 2
    "$@" >"$scratch/actual" || fail "$name: exit status $?"
    diff -u "$expected" "$scratch/actual" || fail "$name: wrong output"
}

flights_afresh() {
    rm -rf "$scratch/db"
    "$programs/flights" "$scratch/db"
}

flights_answers() {
    printf '%s\n' "distinct primary keys: $1" "rows in partition (JFK, 7, 4): $2" \
        "rows with dest = HNL: $3" "rows with dep_delay >= 600: $4" \
        "rows with no dep_delay: $5" "sum of distance: $6" >"$scratch/answers"
}

# Each takes a name or a message, and a filter that makes the input from the made-up flights.
flights_accepts() {
    name=$1
    shift
    "$@" <test/data/flights.csv >"$scratch/input"
    expect_output "flights, $name" "$scratch/answers" flights_afresh <"$scratch/input"
}

flights_refuses() {
    message=$1
    shift
    "$@" <test/data/flights.csv >"$scratch/input"
    if flights_afresh <"$scratch/input" >"$scratch/actual" 2>&1; then
        fail "flights took an input with: $message"
    fi
    if [ "$(wc -l <"$scratch/actual")" -ne 1 ] || ! grep -Fq "$message" "$scratch/actual"; then
        fail "flights should say \"$message\", but says: $(cat "$scratch/actual")"
    fi
}

test_quickstart() {
    expect_output quickstart test/data/quickstart.txt "$programs/quickstart"
}

test_sensors() {
    expect_output sensors test/data/sensors.txt "$programs/sensors"
}

test_inbox() {
    expect_output inbox test/data/inbox.txt "$programs/inbox"
}

test_idempotency() {
    expect_output idempotency test/data/idempotency.txt "$programs/idempotency"
}

test_view() {
    expect_output view test/data/view.txt "$programs/view"
}

test_attributes() {
    expect_output attributes test/data/attributes.txt "$programs/attributes"
}

test_demo() {
    mkdir "$scratch/demo"
    expect_output demo test/data/demo.txt env TMPDIR="$scratch/demo" "$programs/demo"
    rmdir "$scratch/demo" || fail "demo left files behind"
}

# The made-up file repeats the key (JFK, 4, 7, ...) with a new dest and no delay, so both indexes
# hold an entry that must no longer match.
# shellcheck disable=SC2016 # The dollar signs are for awk and sed.
test_flights() {
    flights_answers 13 5 4 2 6 22670
    flights_accepts 'as it is' cat
    expect_output 'flights, loaded again' "$scratch/answers" "$programs/flights" "$scratch/db" \
        <test/data/flights.csv
    expect_output 'flights, in memory' "$scratch/answers" "$programs/flights" :memory: \
        <test/data/flights.csv
    flights_accepts 'BOM and CRLF' awk 'NR == 1 { printf "\357\273\277" } { print $0 "\r" }'
    flights_accepts 'blank lines' awk '{ print ",,,"; print; print "" }'
    flights_accepts 'no last newline' awk '{ printf "%s%s", (NR > 1 ? "\n" : ""), $0 }'
    flights_accepts 'quotes' sed 's/[^,]*/"&"/g'
    flights_accepts 'other columns' awk -F, -v OFS=, '{ t = $6; $6 = $16; $16 = t; print "x", $0 }'

    flights_refuses 'the input is empty' true
    flights_refuses 'line 1: the header has no column dest' sed '1s/dest/destination/'
    flights_refuses 'line 1: the header names dest twice' sed '1s/$/,dest/'
    flights_refuses 'line 3: dep_delay is "6e2"' sed '3s/,600,/,6e2,/'
    flights_refuses 'line 12: time_hour is "2013-02-30T11:00:00Z"' sed 's/02-28T/02-30T/'
    flights_refuses 'line 4: 18 fields, but the header has 19' sed '4s/,[^,]*$//'
    flights_refuses 'line 4: 20 fields, but the header has 19' sed '4s/$/,x/'
    flights_refuses 'line 2: a misplaced quote' sed '2s/JFK/J"FK/'
    flights_refuses 'the input ends inside a quoted field' sed '$s/JFK/"JFK/'
    flights_refuses 'line 2: WIDECOL_INVALID' sed '2s/JFK//'
    flights_refuses 'line 2: WIDECOL_INVALID' sed '2s/,7,/,700,/'

    if [ -n "$real_flights" ]; then
        gzip -dc "$real_flights" >"$scratch/input"
        flights_answers 336776 287 707 40 8255 350217607
        expect_output "flights, $real_flights" "$scratch/answers" flights_afresh <"$scratch/input"
    fi
}

# An example without a test_ function fails here.
for source in examples/*.c; do
    "test_$(basename "$source" .c)"
done
echo "examples: ok${real_flights:+, with the real flights}"
