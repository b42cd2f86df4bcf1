# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the scripts here, whose first argument is the program. It moves to a scratch folder.

program=$(realpath "$1")
project=$(realpath "$(dirname "$0")/../..")
# shellcheck source=tests/support/tap.sh
. "$project/tests/support/tap.sh"
export MAGICK_THREAD_LIMIT=1 CUDA_VISIBLE_DEVICES=''

# Debian 12 has ImageMagick 6, and Debian 13 has 7.
magick_program=$(command -v magick || command -v convert-im6 || command -v convert || true)

# start TOOL...: gives the check a folder of its own, if these tools are there.
start() {
    local tool
    [[ $magick_program ]] || lacks ImageMagick
    for tool in "$@"; do
        command -v "$tool" || lacks "$tool"
    done
    cd "$(mktemp -d -p .)" || exit
}

cudahtj2k() {
    timeout 60 "$program" "$@"
}

magick() {
    "$magick_program" "$@"
}

# picture ARGUMENT... OUTPUT: makes a seeded picture of odd sides, which uses all 16 bits.
picture() {
    magick -seed "${seed:-1}" -size 37x23 plasma:fractal "$@"
}

# ends_with STATUS TEXT ARGUMENT...: the program ends so, and its complaints have this text.
ends_with() {
    local status=0
    cudahtj2k "${@:3}" 2>"$scratch/said" || status=$?
    cat "$scratch/said"
    ((status == $1))
    grep -F -e "$2" "$scratch/said"
}

# look_alike FILE...: ImageMagick finds the same samples in each. The variables `colours`,
# `channels` and `depth` may say what they are.
look_alike() {
    local number
    magick "$@" -set colorspace "${colours:-sRGB}" -channel RGBA \
        -evaluate And $((65535 >> (16 - ${depth:-16}) << (16 - ${depth:-16}))) -depth 16 +adjoin "${channels:-rgba}:$scratch/samples-%d"
    for ((number = 1; number < $#; number++)); do
        cmp "$scratch/samples-0" "$scratch/samples-$number"
    done
}

# encode_alike FILE...: each gives the code-stream of the first, which is left as FIRST.j2c.
encode_alike() {
    local file
    for file in "$@"; do
        cudahtj2k encode --force "$file" "$file.j2c"
        cmp "$1.j2c" "$file.j2c"
    done
}
