# Shared by the scripts beside it. Written for bash 3.2, which macOS ships.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv
CLIENT=$ROOT/vscode-client
VSIX=$ROOT/dist/graphdot.vsix
EDITORS=${GRAPHDOT_EDITORS:-$ROOT/.cache/editors}
export PIP_DISABLE_PIP_VERSION_CHECK=1

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "error: $*"
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# when_changed STAMP DIGEST COMMAND...: runs COMMAND, unless it last succeeded with the same digest.
when_changed() {
  local stamp=$1 digest=$2
  shift 2
  if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$digest" ]; then return; fi
  "$@"
  mkdir -p "$(dirname "$stamp")"
  echo "$digest" >"$stamp"
}

# A digest of the names and contents of the files under the given paths, which are relative to the checkout.
digest() {
  (cd "$ROOT" && find "$@" \( -name node_modules -o -name dist -o -name __pycache__ \) -prune -o -type f -exec cksum {} + | sort | cksum)
}

# Named versions come first, since TensorFlow's wheels lag behind the newest Python.
find_python() {
  local python
  for python in ${PYTHON:-} python3.13 python3.12 python3.11 python3 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  fail "Python 3.11 or newer is needed. Install it, or name it in the variable PYTHON."
}

# TensorFlow publishes no wheel for Intel Macs.
can_have_tensorflow() { [ "$(uname -sm)" != "Darwin x86_64" ]; }

# install_python [EXTRA...]: makes .venv, with this checkout and those extras in it.
install_python() {
  local python extras
  if ! "$VENV/bin/python" -c 'import pip' 2>/dev/null; then
    python=$(find_python)
    "$python" -m venv --clear "$VENV"
  fi
  extras=$(IFS=, && echo "$*")
  when_changed "$VENV/.installed-$extras" "$ROOT $(digest pyproject.toml constraints.txt)" pip_install "$extras"
}

pip_install() {
  say "Installing the Python packages into .venv${1:+ (with $1)}"
  local installer=(pip install)
  # uv is several times quicker, and the tests' own environments share its cache. Users keep pip and its settings.
  if [[ $1 == *dev ]]; then
    "$VENV/bin/python" -m pip install --quiet -c "$ROOT/constraints.txt" uv
    installer=(uv pip install)
  fi
  (cd "$ROOT" && "$VENV/bin/python" -m "${installer[@]}" --quiet -c constraints.txt -e ".${1:+[$1]}")
}

install_for_tests() {
  if can_have_tensorflow; then install_python tensorflow dev; else install_python dev; fi
}

# conda_install FOLDER PACKAGE...: where this fails, the tests that need it skip. With CI=true they fail.
conda_install() {
  local conda folder=$1
  shift
  for conda in micromamba mamba conda; do
    if have "$conda"; then
      say "Installing $* into $folder"
      "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 && return
    fi
  done
  say "Going on without $*, which takes micromamba, mamba or conda."
}

# install_interpreter VERSION: puts that Python into .cache, unless it is on PATH.
install_interpreter() {
  local folder=$ROOT/.cache/python$1
  [ -x "$folder/bin/python" ] || "python$1" -V >/dev/null 2>&1 || conda_install "$folder" "python=$1"
}

install_node_modules() {
  have node && have npm && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' ||
    fail "Node.js 20 or newer, with npm, is needed to build the extension."
  when_changed "$CLIENT/node_modules/.installed" "$(digest vscode-client/package-lock.json)" npm_install
}

npm_install() {
  say "Installing the extension's packages"
  (cd "$CLIENT" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
}

# Builds $VSIX, which carries the server's wheel.
build_extension() {
  install_node_modules
  [ -d "$CLIENT/dist/server" ] && [ -f "$VSIX" ] || rm -f "$ROOT/.cache/stamps/wheel" "$ROOT/.cache/stamps/vsix"
  when_changed "$ROOT/.cache/stamps/wheel" "$(digest server pyproject.toml README.md LICENSE NOTICE)" build_wheel
  when_changed "$ROOT/.cache/stamps/vsix" "$(digest server pyproject.toml README.md LICENSE NOTICE vscode-client) ${GRAPHDOT_BASE_URL:-}" pack_extension "$VSIX"
}

build_wheel() {
  say "Building the server's wheel"
  rm -rf "$CLIENT/dist/server"
  "$VENV/bin/python" -m pip wheel --quiet --no-deps --wheel-dir "$CLIENT/dist/server" "$ROOT"
}

# pack_extension OUT [PYTHON]: with PYTHON, the extension runs its server there unless a setting names another.
pack_extension() {
  say "Packaging the extension"
  mkdir -p "$(dirname "$1")" "$CLIENT/dist"
  rm -f "$CLIENT/dist/checkout-python"
  if [ $# -gt 1 ]; then echo "$2" >"$CLIENT/dist/checkout-python"; fi
  (cd "$CLIENT" && npm run --silent package -- --out "$1" >/dev/null)
  rm -f "$CLIENT/dist/checkout-python"
}
