# Sourced by the other scripts: installs what is missing, and builds.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/hteflow

build_packages=(g++ cmake ninja-build libboost-filesystem-dev libboost-iostreams-dev
  libyaml-cpp-dev libsqlite3-dev libfmt-dev libcurl4-openssl-dev libcli11-dev libeigen3-dev
  nlohmann-json3-dev zlib1g-dev libbz2-dev liblzma-dev libssl-dev)
toolchain=() # CMake options

say() { echo "$*" >&2; }

# Installs those of the Debian packages that are missing. Fails if that is not in our power.
apt_install() {
  local missing=() as_root=() name
  command -v apt-get >/dev/null || return 1
  for name; do
    dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null | grep -qx installed ||
      missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return 1
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && id -nG | grep -qwE 'sudo|admin|wheel'; } || return 1
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Makes the conda-forge environment of FILE at $cache/NAME, unless it is there as FILE describes it.
conda_install() { # NAME FILE
  local prefix=$cache/$1 tool
  cmp -s "$2" "$prefix/made-from.yml" && return
  tool=$(command -v micromamba mamba conda | head -n 1)
  [[ -n $tool ]] || return 1
  say "Installing $(basename "$2") from conda-forge into $prefix"
  rm -rf "$prefix"
  "$tool" env create --yes --quiet --prefix "$prefix" --file "$2" >&2 && cp "$2" "$prefix/made-from.yml"
}

# Gets a compiler and the libraries from Debian's packages or, without root, from conda-forge.
prepare_toolchain() { # MORE-PACKAGES...
  [[ ${HTEFLOW_TOOLCHAIN:-} != conda ]] && apt_install "${build_packages[@]}" "$@" && return
  if ! conda_install toolchain "$root/environment.yml"; then
    say "Packages are missing. Put micromamba, mamba or conda on PATH, or have root run:"
    say "  apt-get install ${build_packages[*]} $*"
    exit 1
  fi
  local prefix=$cache/toolchain
  PATH=$prefix/bin:$PATH
  toolchain=("-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_CXX_COMPILER=$prefix/bin/g++")
}

build() { # PRESET TARGET CMAKE-OPTIONS...
  local preset=$1 target=$2 jobs
  shift 2
  # A module takes up to 2 GB to compile, and login nodes are shared.
  jobs=$(awk -v cores="$(nproc)" '/MemAvailable/ {
    n = int($2 / 2000000); if (n > cores) n = cores; if (n > 8) n = 8; print (n < 1 ? 1 : n) }' /proc/meminfo)
  cmake -S "$root" --preset "$preset" --log-level=WARNING "${toolchain[@]}" "$@" >/dev/null
  (cd "$root" && cmake --build --preset "$preset" --target "$target" --parallel "$jobs" >&2)
}
