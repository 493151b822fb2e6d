#!/bin/sh
# Every guest runs every test of tests/vm/, with one binary for each architecture.
# The two architectures run side by side, since a busy host can't make a guest late.
boot=$(dirname "$0")/../vm/boot

# boot_each ARCH SERIES...
boot_each() {
	arch=$1 status=0
	shift
	for series; do
		log=$("$boot" "$series" "$arch" 2>&1) || status=1
		printf '%s\n' "$log"
	done
	return $status
}

boot_each arm64 6.1 6.12 latest &
boot_each amd64 5.10 6.1 6.12 latest
status=$?
wait $! && exit $status
