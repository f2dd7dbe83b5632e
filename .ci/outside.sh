# shellcheck shell=bash
# For the checks that build outside the checkout. It unpacks the packaged crates into $scratch.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}
version=$(cargo pkgid -p hitchless | sed 's/.*[@#]//')
from_git="git = 'file://$PWD', rev = '$(git rev-parse HEAD)'"

# unpack CRATE-VERSION
unpack() {
    tar -xzf "$CARGO_TARGET_DIR/package/$1.crate" -C "$scratch"
    for licence in LICENSE-MIT LICENSE-APACHE; do
        [[ -f $scratch/$1/$licence ]] || { echo "the package $1 lacks $licence"; exit 1; }
    done
}

# use_packaged FOLDER [CRATE..]: projects in the folder find the packaged hitchless-derive, and those
# crates, as if they were published.
use_packaged() {
    mkdir -p "$1/.cargo"
    for crate in hitchless-derive "${@:2}"; do
        echo "patch.crates-io.$crate.path = '$scratch/$crate-$version'"
    done >"$1/.cargo/config.toml"
}

# run_program FOLDER DEPENDENCIES <main.rs
run_program() {
    mkdir -p "$1/program/src"
    cat >"$1/program/src/main.rs"
    printf '[package]\nname = "program"\nedition = "2024"\n\n[dependencies]\n%s\n' "$2" >"$1/program/Cargo.toml"
    (cd "$1/program" && cargo run --quiet)
}

cargo package --quiet --no-verify --allow-dirty -p hitchless-derive -p hitchless
unpack "hitchless-$version"
unpack "hitchless-derive-$version"
