# shellcheck shell=bash
# Installs what the real tests and the benchmarks compare canvas with. Source it
# from the repository's root. Everything is kept in $CANVAS_PEERS between runs.
export CANVAS_PEERS=${CANVAS_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/canvas-ci}
mkdir -p "$CANVAS_PEERS"
if [[ -z ${CANVAS_DATA_DIR:-} && -d ../shared/data ]]; then
  export CANVAS_DATA_DIR=$PWD/../shared/data
fi

install_python_peers() {
  local venv=$CANVAS_PEERS/venv
  if ! cat .ci/requirements.txt .ci/pins/venv.txt | cmp -s - "$venv/installed"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --requirement .ci/requirements.txt --constraint .ci/pins/venv.txt
    cat .ci/requirements.txt .ci/pins/venv.txt >"$venv/installed"
  fi
  export CANVAS_PEER_PYTHON=$venv/bin/python
}

# install_apart NAME SPEC... gives packages an environment of their own, in $CANVAS_NAME_VENV:
# OpenEnv 0.10 and verifiers need different versions of mcp.
install_apart() {
  local venv=$CANVAS_PEERS/$1 uv=${CANVAS_PEER_PYTHON%/*}/uv
  "$uv" venv --quiet --allow-existing --python "$CANVAS_PEER_PYTHON" "$venv"
  "$uv" pip install --quiet --python "$venv" --constraint ".ci/pins/$1.txt" "${@:2}"
  export "CANVAS_${1^^}_VENV=$venv"
}

install_openenv() { install_apart openenv openenv==0.10.0 uvloop; }

# install_programs FOLDER SPEC... puts conda-forge packages at the end of PATH.
install_programs() {
  local prefix=$CANVAS_PEERS/$1
  shift
  if [[ $(cat "$prefix/specs" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null || { echo "micromamba is needed to install $*" >&2; return 1; }
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2
    echo "$*" >"$prefix/specs"
  fi
  export PATH=$PATH:$prefix/bin
}

# install_debian COMMAND PACKAGE installs a Debian package unless its command is there.
install_debian() {
  command -v "$1" >/dev/null && return
  apt-get update -qq
  apt-get install -qq -y --no-install-recommends "$2" >/dev/null
}

install_ollama() { install_programs ollama 'ollama=0.24.*=cpu*'; }
