# shellcheck shell=bash
# Building and testing in a folder of the checkout. Expects $root.

source "${root:?}/scripts/lib/packages.sh"
source "$root/scripts/lib/peers.sh"

# configure FOLDER [MESON_OPTION...]
configure() {
    local folder=$root/$1 said
    shift
    if [[ ! -f $folder/build.ninja ]]; then
        said=$(meson setup "$folder" "$root" "$@" 2>&1) && return
        echo "$said" >&2
        return 1
    elif (($#)); then
        meson configure "$folder" "$@" >/dev/null
    fi
}

# configure_sanitized FOLDER SANITIZERS [COMPILER_FLAG...]
# With clang, because gcc's UBSan ignores log_path beside ASan, and it has no libFuzzer.
configure_sanitized() {
    local flags="-fno-sanitize-recover=all ${*:3}"
    CC=clang CXX=clang++ configure "$1" -Db_sanitize="$2" -Db_lundef=false -Doptimization=1 \
        -Ddebug=true -Dwerror=true -Dc_args="$flags -gline-tables-only" -Dcpp_args="$flags"
}

# Builds the program, and nothing else, in build/.
build_program() {
    install_packages "${build_packages[@]}"
    configure build
    ninja -C "$root/build" parquetfs >&2
}

# unit_tests FOLDER [MESON_OPTION...]
unit_tests() {
    meson test -C "$root/$1" --print-errorlogs "${@:2}"
}

# program_tests FOLDER [PYTEST_ARGUMENT...]
program_tests() {
    local python=/usr/bin/python3
    if install_peers; then
        python=$peers/bin/python
    else
        echo "Without the peers, which need micromamba, some tests skip: see docs/testing.md" >&2
    fi
    (cd "$root" && PARQUETFS=$root/$1/parquetfs "$python" -m pytest -q "${@:2}")
}
