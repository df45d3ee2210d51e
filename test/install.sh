#!/bin/sh
# Installs into a staging directory, builds a program there, and uninstalls. Usage: install.sh BUILD
. test/common.sh
build=$1
root=$scratch/root
prefix=/opt/widecol
libdir=$prefix/lib64

# The caller's own directories and job server must not reach this make.
stage() {
    env -u MAKEFLAGS -u BINDIR -u INCLUDEDIR -u MANDIR make -s -o all "$1" BUILD="$build" \
        DESTDIR="$root" PREFIX=$prefix LIBDIR=$libdir
}

flags() {
    PKG_CONFIG_PATH='' PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root$libdir/pkgconfig \
        "${PKG_CONFIG:-pkg-config}" --cflags --libs "$@" widecol
}

stage install
[ -x "$root$prefix/bin/widecol-bench" ] || fail "widecol-bench was not installed"
[ "$(ls "$root$prefix/include")" = widecol.h ] || fail "widecol.h must be the only header"
for function in $(public_functions) $(inline_functions); do
    grep -qw "$function" "$root$prefix/share/man/man3/$function.3" || fail "no page for $function"
done

# shellcheck disable=SC2046 # The flags are several words.
{
    ${CC:-cc} examples/quickstart.c $(flags) -o "$scratch/shared"
    ${CC:-cc} examples/quickstart.c $(flags --static | sed 's/-lwidecol/-l:libwidecol.a/') \
        -o "$scratch/static"
}
readelf -d "$scratch/shared" | grep -q 'NEEDED.*\[libwidecol\.so\.[0-9]*\]' ||
    fail "the shared program does not ask for the soname"
LD_LIBRARY_PATH=$root$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$scratch/shared" |
    diff -u test/data/quickstart.txt - || fail "the shared program went wrong"

stage uninstall
left=$(find "$root" ! -type d)
[ -z "$left" ] || fail "uninstall left $left"
"$scratch/static" | diff -u test/data/quickstart.txt - || fail "the static program went wrong"

echo "install: ok"
