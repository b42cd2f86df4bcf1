# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the tests that are scripts. It moves to a scratch folder, which is deleted at the end.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# lacks WHAT: ends a check that needs something which is missing, as test_lacks() does in C.
lacks() {
    echo "needs $1" | tee "$scratch/lack"
    [[ ! ${HTJ2K_TEST_STRICT-} ]] || exit 1
    exit 0
}

# run_checks SUITE FUNCTION...: runs each in a shell of its own, and prints TAP. A check fails at
# its first command that fails.
run_checks() {
    local check title number=0 status=0
    echo "1..$(($# - 1))"
    for check in "${@:2}"; do
        title="$((++number)) /$1/${check//_/-}"
        rm -f "$scratch/lack"
        # It runs in the background because `set -e` does not hold inside a condition.
        (set -ex && "$check") >"$scratch/check.log" 2>&1 &
        if ! wait $!; then
            echo "not ok $title"
            tail -n 30 "$scratch/check.log" | sed 's/^/# /' >&2
            status=1
        elif [[ -f $scratch/lack ]]; then
            echo "ok $title # SKIP $(<"$scratch/lack")"
        else
            echo "ok $title"
        fi
    done
    return $status
}
