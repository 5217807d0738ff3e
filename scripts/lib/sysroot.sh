# shellcheck shell=bash
# Another architecture's packages, unpacked in a folder. apt keeps its lists and downloads there
# too, so the machine's own packages and architectures stay as they are.

# make_sysroot FOLDER ARCHITECTURE PACKAGE...
make_sysroot() {
    local sysroot=$1 architecture=$2 packages=("${@:3}") deb link
    # Written last, so that an interrupted or outdated sysroot is made again.
    local stamp=$sysroot/.packages state=$sysroot/.apt
    [[ -f $stamp && $(<"$stamp") == "${packages[*]}" ]] && return

    echo "Unpacking the $architecture packages in $sysroot" >&2
    rm -rf "$sysroot"
    mkdir -p "$state"/{lists,archives}/partial "$sysroot/usr/lib"
    ln -s usr/lib "$sysroot/lib"
    touch "$state/status"
    cat >"$state/apt.conf" <<END
#clear APT::Update;
#clear APT::Architectures;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Debug::NoLocking "true";
Dir::Cache "$state";
Dir::State "$state";
Dir::State::status "$state/status";
END
    apt-get -c "$state/apt.conf" -qq update
    apt-get -c "$state/apt.conf" -qq install --download-only --no-install-recommends \
        "${packages[@]}" >/dev/null
    for deb in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" | tar --extract --keep-directory-symlink -C "$sysroot"
    done
    rm -r "$state"

    # An absolute link would lead out of the sysroot, to the machine's own files.
    find "$sysroot" -lname '/*' | while read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    echo "${packages[*]}" >"$stamp"
}
