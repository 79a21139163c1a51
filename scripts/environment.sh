# Sourced by the scripts that run from a checkout, after they set $root.
# `use_environment EXTRA` sets $python to an interpreter that has Stocktake and that extra ("" for none).
#
# Each set-up builds in a folder of its own and writes `made-for` last. So a half-made environment is
# never used, and two first runs at once need no lock. This is shell, not Python, so that an up-to-date
# environment costs no second interpreter start.

use_environment() {
    prefix=$root/.environments/${1:-run}
    wanted=$root$(cat "$root/pyproject.toml")
    for folder in "$prefix"-*; do
        is_current "$folder" && return
    done
    folder=$prefix-$$
    if ! (remove_outdated && install "$1") </dev/null >&2; then
        rm -rf "$folder"
        echo "stocktake: could not set up $root/.environments; mend the error above and run this again" >&2
        exit 2
    fi
    printf '%s\n' "$wanted" >"$folder/made-for"
    find_python "$folder"
}

find_python() {
    for python in "$1/bin/python" "$1/Scripts/python.exe"; do
        [ -x "$python" ] && return
    done
    return 1
}

is_current() {
    [ -f "$1/made-for" ] && [ "$(cat "$1/made-for")" = "$wanted" ] && find_python "$1"
}

remove_outdated() {
    rm -rf "$folder"
    for old in "$prefix"-*; do
        # The name ends in the id of the process that made it, which may still be at work.
        is_current "$old" || kill -0 "${old##*-}" 2>/dev/null || rm -rf "$old"
    done
}

install() {
    echo "stocktake: setting up an environment in $root/.environments (once)"
    # The caller's folder may hold another project's uv.toml, .python-version or modules.
    cd "$root" || return
    unset PYTHONPATH PYTHONHOME
    if command -v uv >/dev/null; then
        uv venv --quiet --no-project --python '>=3.15' "$folder" && find_python "$folder" &&
            uv pip install --quiet --python "$python" --editable ".${1:+[$1]}"
        return
    fi
    for base in python3 python python3.15; do
        if "$base" -I -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; then
            "$base" -I -m venv "$folder" && find_python "$folder" &&
                "$python" -I -m pip install --quiet --disable-pip-version-check --editable ".${1:+[$1]}"
            return
        fi
    done
    echo "stocktake: found neither Python 3.15 or newer nor uv on PATH"
    return 1
}
