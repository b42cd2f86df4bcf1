# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the scripts here and by tests/run: installs Debian or Ubuntu packages that are missing.

# shellcheck disable=SC2034 # the scripts that source this use it
build_packages=(
    gcc libc6-dev meson ninja-build pkg-config libpng-dev libtiff-dev
    libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
    gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad
)

# gstreamer-cuda's headers are of use only with nvcc, and their package is large.
if command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; then
    build_packages+=(g++ libgstreamer-plugins-bad1.0-dev)
fi

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here; assuming that the likes of these are installed: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build_plugin ROOT: builds into ROOT/build, and tells GStreamer where the plugin is.
build_plugin() {
    install_packages "${build_packages[@]}"
    echo "Building; with nvcc, the first time takes a few minutes"
    [[ -f $1/build/build.ninja ]] || meson setup "$1/build" "$1" >/dev/null
    ninja -C "$1/build" --quiet gst/libgstcudahtj2k.so
    export GST_PLUGIN_PATH=$1/build/gst
}
