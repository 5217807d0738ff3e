# shellcheck shell=bash disable=SC2034
# Every package that the project uses, by what needs it. The names hold on Debian 12 and 13.

library_packages=(libc6-dev libfuse3-dev libzstd-dev libsnappy-dev liblz4-dev libbrotli-dev
    libdeflate-dev zlib1g-dev libxxhash-dev libdragonbox-dev libcurl4-openssl-dev libssl-dev
    libjansson-dev libexpat1-dev uthash-dev libutf8proc-dev libyaml-dev libpcre2-dev)
build_packages=(gcc g++ meson ninja-build cmake pkg-config scdoc fuse3 ca-certificates
    "${library_packages[@]}")
test_packages=(libcmocka-dev python3-pytest acl busybox curl miller nginx-light nodejs openssl
    ripgrep rsync sqlite3 strace unzip util-linux zip zsh
    # These are only run on a mount, to see that they get the right answer.
    bash-completion borgbackup bzip2 cpio default-jdk-headless 'exa|eza' ffmpeg file fish fossil
    gawk git imagemagick jq libarchive-tools lsd lua5.4 lz4 mawk mc original-awk p7zip-full pax perl
    php-cli python3-boto3 rclone ruby rust-coreutils squashfs-tools subversion tcl toybox tree wget
    xz-utils zstd)
sanitizer_packages=(clang libclang-rt-dev llvm)
lint_packages=(clang-format clang-tidy flake8 git mypy shellcheck)
release_packages=(dpkg-dev git mount)
arm64_packages=(g++-aarch64-linux-gnu qemu-user)

# Succeeds if NAME, or one of NAME|NAME, is installed.
is_installed() {
    local names
    IFS='|' read -ra names <<<"$1"
    [[ $(dpkg-query --show --showformat '<${db:Status-Status}>' "${names[@]}" 2>/dev/null) == \
        *'<installed>'* ]]
}

# Installs those of its arguments that are missing, as root or through sudo. NAME|NAME is a package
# that was renamed between releases: apt takes the one that it has.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian: going on as if the equivalents of these are installed: $*" >&2
        return
    fi
    local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get satisfy ${missing[*]@Q}" >&2
            exit 1
        fi
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get satisfy -qq --no-install-recommends "${missing[@]}" >/dev/null
}
