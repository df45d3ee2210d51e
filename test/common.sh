# shellcheck shell=sh
# Sourced by the test scripts, which run from the top of the repository.
set -eu
export LC_ALL=C

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

fail() {
    echo "$0: $*" >&2
    exit 1
}

# Prints the exported functions of the header. It finds them without looking at WIDECOL_API, so a
# declaration that lacks it shows up as a missing export.
public_functions() {
    sed -n '/^static/d; /^typedef/d; s/^[A-Za-z][^(]*[ *]\(widecol_[a-z0-9_]*\)(.*/\1/p' \
        include/widecol.h | sort
}

inline_functions() {
    sed -n 's/^static inline [^(]*[ *]\(widecol_[a-z0-9_]*\)(.*/\1/p' include/widecol.h | sort
}
