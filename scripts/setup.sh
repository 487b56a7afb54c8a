#!/bin/sh
# setup.sh [--check] GROUP...   where a group is one of the functions need_GROUP below
#
# Installs the Debian or Ubuntu packages that these groups need and this machine lacks. On another
# system, or with --check, it names them. A tool or library counts as present however it was
# installed.
set -eu

missing=

# need PACKAGE PROBE...
need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

has_header() {
    echo "#include <$1>" | "${CC:-cc}" -E -
}

need_libraries() {
    need build-essential has_header stdio.h
    need pkg-config command -v pkg-config
    need libcsv-dev has_header csv.h
    need libcurl4-openssl-dev pkg-config --exists libcurl
    need libdnnl-dev has_header dnnl.h
    need libjansson-dev pkg-config --exists jansson
    need libmicrohttpd-dev pkg-config --exists libmicrohttpd
    need libpcre2-dev pkg-config --exists libpcre2-8
    need libssl-dev pkg-config --exists libcrypto
    need libstemmer-dev has_header libstemmer.h
    need libutf8proc-dev pkg-config --exists libutf8proc
    need libxxhash-dev pkg-config --exists libxxhash
    need libzip-dev pkg-config --exists libzip
    need zlib1g-dev pkg-config --exists zlib
    if [ -f /etc/debian_version ]; then
        need ca-certificates test -s /etc/ssl/certs/ca-certificates.crt
    fi
}

need_build() {
    need make command -v make
    need cmake command -v cmake
    need_libraries
}

need_install() {
    need python3 python3 -c 'import json'
}

need_deb() {
    need dpkg-dev command -v dpkg-shlibdeps
    need file command -v file
}

need_python() {
    need python3-dev python3 -c \
        'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
}

need_test() {
    need libcmocka-dev pkg-config --exists cmocka
    need python3 python3 -c 'import unittest'
}

need_test_packages() {
    need ccache command -v ccache
    need curl command -v curl
    need default-jre-headless command -v java
    need fish command -v fish
    need git command -v git
    need groff-base command -v groff
    need zsh command -v zsh
}

# Ubuntu packages Chromium only as a snap. Without a browser, the tests of the pages are skipped.
need_browser() {
    if grep -qsx ID=debian /etc/os-release; then
        need chromium command -v chromium
    fi
}

need_lint() {
    version=${CLANG_VERSION:-14}
    need "clang-format-$version" command -v "clang-format-$version"
    need "clang-tidy-$version" command -v "clang-tidy-$version"
    need "libomp-$version-dev" ls /usr/lib/llvm-"$version"/lib/clang/*/include/omp.h
}

need_sanitize() {
    version=${CLANG_VERSION:-14}
    need "clang-$version" command -v "clang-$version"
    need "libclang-rt-$version-dev" ls /usr/lib/llvm-"$version"/lib/clang/*/lib/linux/*fuzzer*.a
    need "libomp-$version-dev" ls /usr/lib/llvm-"$version"/lib/clang/*/include/omp.h
    need "llvm-$version" command -v "llvm-symbolizer-$version"
}

need_venv() {
    need python3-venv python3 -c 'import ensurepip'
}

give_up() {
    echo "textgraft needs these packages (as Debian names them):$missing" >&2
    echo "$1" >&2
    exit 1
}

only_check=false
for group in "$@"; do
    if [ "$group" = --check ]; then only_check=true; else "need_$group"; fi
done
[ -n "$missing" ] || exit 0

! $only_check || give_up "As root, run: apt-get install$missing"
command -v apt-get >/dev/null ||
    give_up "Install your system's equivalents, or run make with SETUP=true if they are there."
as_root=
if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || give_up "As root, run: apt-get install$missing"
    as_root=sudo
fi

echo "Installing:$missing" >&2
# One unreachable source fails the update, though the others may have every package.
$as_root apt-get update -qq || true
# shellcheck disable=SC2086 # $missing is a list of words
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing ||
    give_up "As root, run: apt-get install$missing"
