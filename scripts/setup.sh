#!/usr/bin/env bash
# Usage: scripts/setup.sh [EXTRA...]
# Installs whatever is missing of .venv, cosim with the named extras, and ngspice.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$PWD/.venv
python=$venv/bin/python

say() { echo "setup: $*" >&2; }
have() { command -v "$1" >/dev/null; }

apt_install() {
    have apt-get || return 1
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    if [ "$(id -u)" != 0 ]; then
        have sudo || return 1
        apt=(sudo "${apt[@]}")
    fi
    say "installing $* with apt-get"
    "${apt[@]}" update || say "some package lists were not updated"
    "${apt[@]}" install -y --no-install-recommends "$@"
}

find_python() {
    local candidate
    for candidate in ${PYTHON:-"python$(cat .python-version)" python3 python3.15}; do
        "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null &&
            echo "$candidate" && return
    done
    say "cosim needs Python 3.14 or later. Install it, or name it: make PYTHON=/path/to/python"
    return 1
}

make_venv() {
    [ -x "$python" ] && [ -x "$venv/bin/pip" ] && return
    local base
    base=$(find_python)
    "$base" -c 'import ensurepip' 2>/dev/null ||
        apt_install "$("$base" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')" ||
        { say "$base cannot make a virtual environment: install its venv module"; return 1; }
    say "making the virtual environment .venv with $base"
    "$base" -m venv "$venv"
    rm -f "$venv"/cosim-installed-*
}

# A stamp for the package and one for each extra record the folder and pyproject.toml that they came from.
install_package() {
    local state part stale=no extras
    state="$PWD $(cksum <pyproject.toml)"
    for part in package "$@"; do
        [ "$(cat "$venv/cosim-installed-$part" 2>/dev/null)" = "$state" ] || stale=yes
    done
    [ $stale = yes ] || return 0
    extras=$(IFS=,; echo "${*:+[$*]}")
    say "installing cosim$extras and its Python packages into .venv"
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile --editable ".$extras"
    for part in package "$@"; do echo "$state" >"$venv/cosim-installed-$part"; done
}

# Exits with the cause when the library or the program is missing.
has_ngspice() {
    PATH=$venv/bin:$PATH "$python" -c '
import shutil, sys
from cosim.errors import SimulatorError
from cosim.spice import find_library, install_command
try:
    find_library()
except SimulatorError as error:
    sys.exit(str(error))
sys.exit(0 if shutil.which("ngspice") else f"The ngspice program is not installed.\nRun: {install_command()}")'
}

brew_install() {
    have brew || return 1
    say "installing libngspice and ngspice with Homebrew"
    brew install libngspice ngspice
}

conda_install() {
    local tool
    for tool in micromamba mamba conda; do
        have $tool || continue
        say "installing conda-forge's ngspice into .venv/ngspice with $tool"
        $tool create --yes --quiet --prefix "$venv/ngspice" --override-channels --channel conda-forge ngspice &&
            ln -sf ../ngspice/bin/ngspice "$venv/bin/ngspice" && return
    done
    return 1
}

install_ngspice() {
    has_ngspice 2>/dev/null && return
    # Installing cannot mend a library path that the user chose.
    if [ -z "${NGSPICE_LIBRARY_PATH:-}" ] || [ -e "$NGSPICE_LIBRARY_PATH" ]; then
        apt_install libngspice0 ngspice || brew_install || conda_install || say "ngspice could not be installed"
    fi
    has_ngspice
}

make_venv
install_package "$@"
install_ngspice
