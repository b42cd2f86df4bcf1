# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the scripts that install the project, and then use it as its users do.

: "${project:?is the top of the source tree}"
# shellcheck source=tests/support/tap.sh
. "$project/tests/support/tap.sh"
unset GST_PLUGIN_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH
export GST_REGISTRY=$scratch/registry.bin GST_REGISTRY_FORK=no

# Copies what a commit of everything would hold. An unpacked tarball is no repository, so git is
# given one of its own.
copy_working_tree() {
    git init -q "$1"
    git --git-dir="$1/.git" --work-tree="$project" add --all
    git -C "$1" -c user.name=tests -c user.email=tests@localhost -c commit.gpgsign=false \
        commit -qm 'The working tree'
    git -C "$1" reset -q --hard
}

is_code_stream() {
    [[ $(od -An -N4 -tx1 "$1") == " ff 4f ff 51" && $(tail -c 2 "$1" | od -An -tx1) == " ff d9" ]]
}

# plugin_works LIBDIR: a frame comes back from the plugin there as it went in.
plugin_works() {
    local source=(videotestsrc num-buffers=1 ! 'video/x-raw,format=I420,width=64,height=48')
    local -x GST_PLUGIN_PATH=$1/gstreamer-1.0
    rm -f "$GST_REGISTRY" element.j2c after.yuv
    gst-inspect-1.0 cudahtj2k | grep "Filename .*$1/"
    gst-launch-1.0 -q "${source[@]}" ! filesink location=before.yuv
    gst-launch-1.0 -q "${source[@]}" ! cudahtj2kenc ! filesink location=element.j2c
    is_code_stream element.j2c
    gst-launch-1.0 -q filesrc location=element.j2c ! htj2kparse ! cudahtj2kdec ! \
        filesink location=after.yuv
    cmp before.yuv after.yuv
}

# program_works BINDIR: a picture comes back from the program there, by way of PNG and TIFF.
program_works() {
    local kind
    rm -f program.*
    head -c 3072 "$project/COPYING" >program.samples
    printf 'P5 64 48 255\n' | cat - program.samples >program.pgm
    "$1/cudahtj2k" encode program.pgm program.j2c
    is_code_stream program.j2c
    for kind in png tif; do
        "$1/cudahtj2k" decode program.j2c "program.$kind"
        "$1/cudahtj2k" encode --force "program.$kind" program.j2c
    done
    "$1/cudahtj2k" decode program.j2c program.after.pgm
    tail -c 3072 program.after.pgm | cmp - program.samples
}

# encodes_with_cmake PREFIX: builds an example as the manual says, and runs it.
encodes_with_cmake() {
    command -v cmake || lacks cmake
    rm -rf cmake-user ramps.j2c
    mkdir cmake-user
    cp "$project/examples/encode.c" cmake-user/
    cat >cmake-user/CMakeLists.txt <<'BUILD'
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(cudahtj2k ${wanted} REQUIRED)
add_executable(encode encode.c)
target_link_libraries(encode PRIVATE cudahtj2k::cudahtj2k)
BUILD
    cmake -S cmake-user -B cmake-user/build -G Ninja -DCMAKE_PREFIX_PATH="$1" -Dwanted=1.1
    grep "^cudahtj2k_DIR:PATH=$1/" cmake-user/build/CMakeCache.txt
    cmake --build cmake-user/build
    cmake-user/build/encode
    is_code_stream ramps.j2c
}
