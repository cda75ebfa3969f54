#!/usr/bin/env bash
# Run the demo, the hooks and the portable tests with Windows Python under wine.
#
#   scripts/wine.sh              all three
#   scripts/wine.sh ARGUMENTS    only pytest, with these arguments
#
# Needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32, and micromamba and uv.
# What it installs is kept in $MNEMARK_WINE (default: .wine), which is also its HOME and its wine prefix.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in wine x86_64-w64-mingw32-gcc micromamba uv; do
    command -v "$program" >/dev/null || { echo "$program is not on the PATH. See the top of $0." >&2; exit 1; }
done
folder=$(realpath -m "${MNEMARK_WINE:-.wine}")
python="$folder/Windows Python"  # the space is part of the test
mkdir -p "$folder/home"

# Python cannot use a file or a terminal that wine hands down as a standard stream, so it gets pipes.
# numpy needs Microsoft's C runtime, which comes with Python, rather than wine's.
windows() {
    : | env -i HOME="$folder/home" PATH=/usr/bin:/bin LANG=C.UTF-8 PYTHONUTF8="${utf8:-0}" WINEPREFIX="$folder/prefix" WINEDEBUG=-all \
        WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b" WINEPATH="Z:$python/Scripts" wine "$@" 2>&1 | cat
}

if [[ ! -e $python/python.exe ]]; then
    # 3.12 crashes wine 8 in platform.machine().
    micromamba create --yes --quiet --root-prefix "$folder/mamba" --prefix "$folder/python" --platform win-64 \
        --channel conda-forge python=3.11
    mv "$folder/python" "$python"
fi
if [[ ! -e $folder/prefix ]]; then
    windows winecfg -v win10
    # Rust extensions need ProcessPrng, which wine 8 has only under its older name.
    printf 'EXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$folder/prng.def"
    x86_64-w64-mingw32-gcc -shared -nostdlib -Wl,--entry=0 "$folder/prng.def" \
        -o "$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll"
fi
inputs=(requirements.lock pyproject.toml src/mnemark/core/version.py)
if ! cat "${inputs[@]}" | cmp -s - "$folder/installed"; then
    install=(uv pip install --quiet --target "$python/Lib/site-packages" --python-version 3.11 --python-platform windows)
    "${install[@]}" --require-hashes --requirements requirements.lock
    "${install[@]}" pip hatchling editables
    # wine 8 refuses these socket options, and Anthropic's client sets those that Python names.
    printf 'import _socket\ndel _socket.TCP_KEEPIDLE, _socket.TCP_KEEPINTVL, _socket.TCP_KEEPCNT\n' \
        >"$python/Lib/site-packages/sitecustomize.py"
    rm -rf "$python"/Lib/site-packages/mnemark-*.dist-info  # pip leaves an earlier version's behind
    windows "$python/python.exe" -m pip install --quiet --no-index --no-deps --no-build-isolation --editable .
    cat "${inputs[@]}" >"$folder/installed"
fi

# No native git is installed. UTF-8 mode is for the tests' own files: the programs that they start do without it.
# It is set by a variable, since pytest's workers do not inherit -X.
portable=(-m pytest -m "not (posix or git or host or browser or network)")
if (($#)); then
    utf8=1 windows "$python/python.exe" "${portable[@]}" "$@"
else
    windows "$python/Scripts/mnemark.exe" demo
    utf8=1 windows "$python/python.exe" "${portable[@]}"
fi
