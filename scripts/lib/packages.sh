# shellcheck shell=bash
# Sourced by the scripts: goes to the project's root, and installs what they need on Debian 12.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

BUILD_PACKAGES=(
  g++ cmake ninja-build pkg-config protobuf-compiler
  cppzmq-dev libabsl-dev libboost-dev libcli11-dev libeigen3-dev libfast-float-dev libfmt-dev
  libgmock-dev libgtest-dev libjs-chart.js libprotobuf-dev librdkafka-dev libsimdjson-dev
  libspdlog-dev libsqlite3-dev libssl-dev libtbb-dev libtomlplusplus-dev libutf8proc-dev
  libxxhash-dev libzmq3-dev nlohmann-json3-dev zlib1g-dev
)

# The tests of a clock that jumps preload it.
# shellcheck disable=SC2034
CLOCK_PACKAGES=(libfaketime)

# shellcheck disable=SC2034
DEBIAN_PACKAGING_PACKAGES=(dpkg-dev file)

WHEEL_PACKAGES=(python3-dev)

CMAKE_OPTIONS=()

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. These are needed: $*" >&2
    return
  fi

  local package missing=()
  for package in "$@"; do
    if [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
      missing+=("$package")
    fi
  done
  [ "${#missing[@]}" -gt 0 ] || return 0

  echo "Installing: ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# python_environment FOLDER REQUIREMENT... makes a virtual environment, once for each list.
python_environment() {
  local folder=$1
  shift
  [ "$(cat "$folder/requirements" 2>/dev/null)" != "$*" ] || return 0

  install_packages python3-venv
  echo "Installing into $folder: $*" >&2
  /usr/bin/python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet "$@"
  echo "$*" >"$folder/requirements"
}

# Makes build/venv, which the Python package's tests, its benchmark and the linters share. The
# package runs from its source, and its messages are generated anew each time. From here on, `build`
# also knows the target efda_module, which is the package's engine.
python_tools() {
  install_packages "${WHEEL_PACKAGES[@]}"
  python_environment build/venv 'mypy==2.5.*' 'ruff==0.17.*' auditwheel editables grpcio-tools \
    hatchling 'nanobind==3.*' pandas patchelf polars pyarrow pytest pyzmq river scikit-learn scipy types-protobuf
  echo "$PWD/build/native" >"$(echo build/venv/lib/python3*/site-packages)/efda_native.pth"
  CMAKE_OPTIONS=(-DEFDA_MODULE_PYTHON="$PWD/build/venv/bin/python")
  build/venv/bin/pip install --quiet --no-index --no-deps --no-build-isolation --editable clients/python
}

# unpack_program PACKAGE PROGRAM puts it in build/tools. To install the package would start a server.
unpack_program() {
  if command -v "$2" >/dev/null || [ -x "build/tools/$2" ]; then return; fi

  echo "Unpacking into build/tools: $2, from $1" >&2
  mkdir -p build/tools
  as_root apt-get update -qq
  (
    cd build/tools
    apt-get download -qq "$1"
    dpkg-deb --fsys-tarfile "$1"_*.deb | tar --extract --strip-components=3 "./usr/bin/$2"
    rm -f "$1"_*.deb
  )
}

# build PRESET [TARGET...]
build() {
  install_packages "${BUILD_PACKAGES[@]}"
  local folder=build
  [ "$1" = release ] || folder=build-$1

  cmake --preset "$1" "${CMAKE_OPTIONS[@]}" --log-level=WARNING >/dev/null
  cmake --build "$folder" --parallel "$(nproc)" --target "${@:2}" >&2
}
