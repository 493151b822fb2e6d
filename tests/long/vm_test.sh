#!/bin/sh
# Every guest runs every test of tests/vm/, with one binary for each architecture.
boot=$(dirname "$0")/../vm/boot
status=0

for series in 5.10 6.1 6.12; do
	"$boot" $series amd64 || status=1
done
for series in 6.1 6.12; do
	"$boot" $series arm64 || status=1
done
exit $status
