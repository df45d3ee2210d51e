#!/bin/sh
# Checks who includes whom. A folder of lib/ may use itself and the folders below it, except that
# model/ stays pure and may not use os/. Programs see only widecol.h of the library.
set -eu

# shellcheck disable=SC2016 # The dollar signs are for awk.
for dir in lib bench examples tools; do
    [ ! -d $dir ] || find $dir -name '*.[ch]'
done | xargs awk -v layers='base os model engine db cluster cql api' '
function refuse(reason) {
    printf "%s:%d: %s\n", FILENAME, FNR, reason
    failed = 1
}
BEGIN {
    count = split(layers, names, " ")
    for (i = 1; i <= count; i++)
        rank[names[i]] = i
}
FNR == 1 {
    split(FILENAME, path, "/")
    layer = path[1] == "lib" ? path[2] : ""
    if (layer != "" && !(layer in rank))
        refuse("lib/" layer " is not among the layers: " layers)
}
/^[ \t]*#[ \t]*include/ && match($0, /["<][^">]*/) {
    header = substr($0, RSTART + 1, RLENGTH - 1)
    split(header, parts, "/")
    used = parts[1]
    if (header ~ /^(\/|lib\/)|(^|\/)\.\.?\//)
        refuse(header " must be named from the include path, without . or ..")
    else if (!(used in rank))
        next
    else if (layer == "")
        refuse(path[1] "/ may use only widecol.h, not " header)
    else if ((layer in rank) && (rank[used] > rank[layer] || (layer == "model" && used == "os")))
        refuse(layer "/ may not include " header)
}
END { exit failed }
'
