#!/bin/sh
# Usage: host-gpu COMMAND...
# Runs a command on the fake driver, with kernels that are compiled for the host and really run. The GPU is an Orin.
build=$(cd "$(dirname "$0")" && pwd)
asan=$(g++ -print-file-name=libasan.so 2>/dev/null)
if [ ! -f "$asan" ]; then
    echo "the host runner needs g++ with its AddressSanitizer" >&2
    exit 77
fi
export CUDA_HOME="$build/host" ATRT_SYSTEM_ROOT="${ATRT_SYSTEM_ROOT:-$build/fake}"
export LD_LIBRARY_PATH="$build/host:$build/fake${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export XDG_CACHE_HOME="${XDG_CACHE_HOME:-$build/host/cache}" FAKE_CUDA="${HOST_DEVICE-device: orin};${FAKE_CUDA:-}"
# A misaligned access is a trap, which ASan then reports with its place.
# A larger quarantine only costs page faults.
export ASAN_OPTIONS="quarantine_size_mb=32:detect_leaks=0:detect_stack_use_after_return=0:handle_sigill=1:handle_sigtrap=1:${ASAN_OPTIONS:-}"
LD_PRELOAD=$asan exec "$@"
