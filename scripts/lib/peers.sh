# shellcheck shell=bash
# The peers (pyarrow, DuckDB, Polars, deltalake, MinIO and more) come from conda-forge, into one
# prefix: $PARQUETFS_PEERS if that names one, or else .peers in the checkout. Expects $root.

peers=${PARQUETFS_PEERS:-${root:?}/.peers}
peer_packages=(python=3.12 pyarrow=25 python-duckdb=1.5 duckdb-cli=1.5 polars=1.44 fastparquet
    pandas geopandas-base pyproj numpy dask-core datasets=5 pillow pytest
    minio-server=2025.01.20.14.49.07 deltalake=1.5 fastavro pyroaring
    botocore=1.43 seaweedfs=4.18)
# pyiceberg is built for another Python, so it has a prefix of its own inside the first.
iceberg_packages=(python=3.13 pyiceberg=0.11 pyarrow=25 polars=1.44 sqlalchemy)
# Azurite is Microsoft's own package on npm. It has a prefix too, for the Node.js that runs it.
azurite_package=azurite@3.35.0

# create_prefix FOLDER PACKAGE...
create_prefix() {
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2
}

install_azurite() {
    create_prefix "$peers/azurite" nodejs=20 || return
    PATH=$peers/azurite/bin:$PATH npm install --global --prefix "$peers/azurite" --ignore-scripts \
        --no-audit --no-fund --loglevel error "$azurite_package" >&2
}

# Succeeds if the peers are there, or micromamba is and has installed them.
install_peers() {
    if [[ -n ${PARQUETFS_PEERS:-} ]]; then
        [[ -x $peers/bin/python ]] && return
        echo "PARQUETFS_PEERS is $peers, which has no bin/python" >&2
        exit 1
    fi
    # Written last, so that an interrupted or outdated install is made again.
    local stamp=$peers/.packages wanted="${peer_packages[*]}; ${iceberg_packages[*]}; $azurite_package"
    [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
    command -v micromamba >/dev/null || return
    echo "Installing the peers from conda-forge into $peers" >&2
    rm -rf "$peers"
    create_prefix "$peers" "${peer_packages[@]}" || return
    create_prefix "$peers/iceberg" "${iceberg_packages[@]}" || return
    install_azurite || return
    echo "$wanted" >"$stamp"
}

# Becomes the peers' Python, running a module of scripts/lib.
exec_with_peers() {
    if ! install_peers; then
        echo "$0 needs pyarrow and DuckDB: install micromamba, or see docs/testing.md" >&2
        exit 1
    fi
    export PARQUETFS_IGNORE_DMI=1
    PYTHONPATH=$root/scripts/lib:$root/tests exec "$peers/bin/python" -P -m "$@"
}
