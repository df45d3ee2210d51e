#!/bin/sh
# Checks that the header, the libraries, the manual and the README agree. Usage: interface.sh BUILD
. test/common.sh
build=$1

# Usage: expect_exports LIBRARY NM-FLAG
expect_exports() {
    nm --defined-only "$2" "$1" | awk 'NF == 3 { print $3 }' | sort >"$scratch/exported"
    diff -u "$scratch/declared" "$scratch/exported" ||
        fail "$1 does not export exactly the header's functions"
}

public_functions >"$scratch/declared"
expect_exports "$build/libwidecol.a" -g
expect_exports "$build/libwidecol.so" -D

strict='-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -Iinclude'
printf '#include <widecol.h>\nint main(void) { return !widecol_version(); }\n' >"$scratch/alone.c"
# shellcheck disable=SC2086 # Compilers and flags may be several words.
{
    ${CC:-cc} -std=c11 $strict "$scratch/alone.c" "$build/libwidecol.so" -o "$scratch/alone" ||
        fail "the header does not stand alone as C11"
    ${CXX:-c++} -std=c++11 $strict -x c++ "$scratch/alone.c" -x none "$build/libwidecol.so" \
        -o "$scratch/alone" || fail "the header does not stand alone as C++11"
}

inline_functions | sort - "$scratch/declared" >"$scratch/functions"
sed -n '/^\.Sh NAME/,/^\.Nd/s/^\.Nm \([a-z0-9_]*\).*/\1/p' man/*.3 | sort >"$scratch/named"
diff -u "$scratch/functions" "$scratch/named" ||
    fail "each function must be in the NAME section of exactly one page in man/"

# Compiling the synopses after the header shows that their prototypes are the header's.
awk 'BEGIN { print "#include <widecol.h>" }
     /^\.Sh/ { on = $2 == "SYNOPSIS" }
     on && /^\.Ft/ { print substr($0, 5) }
     on && /^\.Fn/ { name = $2; sub(/^[^"]*"/, ""); gsub(/" "/, ", "); sub(/"$/, "")
                     print name "(" $0 ");" }' man/*.3 >"$scratch/synopses.c"
${CC:-cc} -std=c11 -Werror -Iinclude -fsyntax-only "$scratch/synopses.c" ||
    fail "a synopsis in man/ differs from the header"
sed -n 's/(.*//p' "$scratch/synopses.c" | sort | diff -u "$scratch/functions" - ||
    fail "each function must have a synopsis in man/"

awk '/^```/ && on { exit } on { print } /^```c$/ { on = 1 }' README.md >"$scratch/readme.c"
sed -n '/^#include/,$p' examples/quickstart.c | diff -u - "$scratch/readme.c" ||
    fail "the first C block of README.md is not examples/quickstart.c"

echo "interface: ok"
