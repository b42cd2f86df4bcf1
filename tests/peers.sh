# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by tests/run and .ci/run, at the top of the tree. It installs the packages that the tests
# need, gets other people's tools for them to check against, and tells them where those are. A tool
# that cannot be had is left out, and the tests that need it say so.

# shellcheck source=examples/packages.sh
. examples/packages.sh
install_packages "${build_packages[@]}" g++ clang libclang-rt-dev libopenjp2-7-dev python3-venv \
    cmake build-essential debhelper lintian \
    gstreamer1.0-gl libegl1 libegl-mesa0 libgl1-mesa-dri git xz-utils ffmpeg gstreamer1.0-libav \
    imagemagick libtiff-tools libopenjp2-tools parallel man-db \
    grokj2k-tools mediainfo libxml2-utils python3-gi gir1.2-gstreamer-1.0
[[ $(uname -m) != x86_64 ]] || install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

peers=${XDG_CACHE_HOME:-$HOME/.cache}/gst-cudahtj2k
mkdir -p "$peers"

# conda_peer NAME PACKAGE...: each gets a prefix of its own, so that none brings another's libraries.
conda_peer() {
    local prefix=$peers/$1
    [[ ! -e $prefix/complete ]] || return 0
    command -v micromamba >/dev/null || return 1
    echo "Installing ${*:2} from conda-forge"
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "${@:2}" >/dev/null && touch "$prefix/complete"
}

# pypi_peer NAME REQUIREMENT
pypi_peer() {
    local prefix=$peers/$1
    [[ ! -e $prefix/complete ]] || return 0
    echo "Installing $2 from PyPI"
    python3 -m venv --clear "$prefix" && "$prefix/bin/pip" install -q --disable-pip-version-check "$2" &&
        touch "$prefix/complete"
}

mkdir -p "$peers/pkgconfig"
if conda_peer openjph openjph=0.31; then
    cp -u "$peers/openjph/lib/pkgconfig/openjph.pc" "$peers/pkgconfig/"
    export HTJ2K_OJPH_EXPAND=$peers/openjph/bin/ojph_expand
fi
if conda_peer ffmpeg ffmpeg=9; then
    export HTJ2K_FFMPEG=$peers/ffmpeg/bin/ffmpeg
fi
if pypi_peer jpylyzer 'jpylyzer==2.2.*'; then
    export HTJ2K_JPYLYZER=$peers/jpylyzer/bin/jpylyzer
fi

if [[ ! ${HTJ2K_TEST_PHOTOS-} ]] && install_packages lomiri-wallpapers-16.04; then
    HTJ2K_TEST_PHOTOS=$(find /usr/share/backgrounds -name 'life_by*' -o -name 'Dragonfly_by*' \
        -o -name 'picosdeeuropa_by*' | paste -sd :) || true
    export HTJ2K_TEST_PHOTOS
fi
