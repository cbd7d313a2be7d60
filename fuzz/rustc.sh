#!/usr/bin/env bash
# Wraps rustc. Coverage of the ciphers and the sandbox would only slow the fuzzer and distract it, so they get none.
# AddressSanitizer stays on for every crate.
set -eu
case ${CARGO_PKG_NAME:-} in
tickwire | tickwire-fuzz | httparse | jiter | rtc-sdp | tungstenite | ureq-proto) exec "$@" ;;
# These take minutes to optimise, and few inputs spend long in them.
rtc*) set -- "$@" -Copt-level=0 ;;
esac
kept=()
for argument in "$@"; do
    [[ $argument == *sancov* || $argument == *sanitizer-coverage* || $argument == -Cdebug-assertions ]] || kept+=("$argument")
done
exec "${kept[@]}"
