#!/bin/sh
# sanitize.sh [--all] [BUILD]
#
# Builds with clang's sanitizers under BUILD (build), and runs:
#   - under ASan and UBSan, the unit tests and the command's tests of bad input; with --all, every test
#   - each fuzzer, on its seeds and a fixed series of mutations
#   - concurrent prediction, in the library and the server, under ThreadSanitizer
set -eu
cd "$(dirname "$0")/.."

tests='^test_|reading|checkpoint_folders|saved_models|faults|serve'
if [ "${1:-}" = --all ]; then
    tests=.
    shift
fi
build=${1:-build}
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
export OMP_WAIT_POLICY=passive LSAN_OPTIONS="suppressions=$PWD/tests/leaks.supp:print_suppressions=0"

# LLVM's OpenMP registers each process in a file named by its id. An empty one, left by a process
# that died while starting, would end the next process of that id with SIGBUS.
find /dev/shm -maxdepth 1 -name "__KMP_REGISTERED_LIB_*_$(id -u)" -empty -delete

# compile NAME SANITIZERS LEVEL TARGET...
compile() {
    folder=$build/$1
    cmake -S . -B "$folder" --log-level=WARNING -DCMAKE_C_COMPILER="clang-${CLANG_VERSION:-14}" \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="$3 -Wno-pass-failed" -DTEXTGRAFT_SANITIZE="$2"
    shift 3
    cmake --build "$folder" --parallel "$jobs" --target "$@"
}

compile address address,undefined,fuzzer-no-link -O1 sanitized_programs
(cd "$build/address" && ctest --output-on-failure --parallel "$jobs" -R "$tests" -E 'emulated|cuda')
rm -rf "$build/address/corpus"
python3 -B tests/fuzz/run.py "$build/address" --corpus "$build/address/corpus" --runs 2000

# ThreadSanitizer cannot see how oneDNN and OpenMP synchronise inside.
compile thread thread -O0 test_concurrency textgraft
export TSAN_OPTIONS=ignore_noninstrumented_modules=1
(cd "$build/thread" && ctest --output-on-failure --parallel "$jobs" -R 'test_concurrency|test_serve')
