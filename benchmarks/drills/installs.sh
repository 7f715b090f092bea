#!/usr/bin/env bash
# Installs MemoryHub outside the checkout and runs the whole loop on it: benchmarks/drills/installs.sh wheel|git|airgap
# `airgap` makes a bundle, then installs and runs it in a network namespace that has only loopback.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/../.." && pwd)"
python="${PYTHON:-python3}"

run_loop() {
  MEMORYHUB_DATA_DIR="$PWD/data" venv/bin/memoryhub up --port "${PORT:-8123}" > up.log 2>&1 &
  local up=$!
  until grep -qs "API key" up.log; do kill -0 "$up" || { cat up.log; return 1; }; sleep 1; done
  local status=0
  venv/bin/python -P "$checkout/benchmarks/drills/loop.py" "http://127.0.0.1:${PORT:-8123}" "$(awk '/API key/ {print $3}' up.log)" || status=$?
  kill "$up" && wait "$up"
  return "$status"
}

if [ "$1" = sealed ]; then
  ip link set lo up
  echo "Network interfaces: $(ip -brief link | cut -d' ' -f1)"
  export MEMORYHUB_CACHE_DIR="$PWD/cache"
  bundle/install.sh venv
  run_loop
  exit
fi

folder="$(mktemp -d /tmp/memoryhub-drill-XXXXXX)"
trap 'rm -rf "$folder"' EXIT
chmod 711 "$folder" && cd "$folder"
case "$1" in
  wheel)
    "$python" -m venv venv
    venv/bin/pip wheel --quiet --no-deps "$checkout"
    venv/bin/pip install --quiet ./memoryhub-*.whl
    run_loop ;;
  git)
    "$python" -m venv venv
    venv/bin/pip install --quiet "git+file://$checkout"
    run_loop ;;
  airgap)
    MEMORYHUB_DATA_DIR="$folder/source" "$checkout/.venv/bin/python" "$checkout/manage.py" bundle bundle
    du -sh bundle
    unshare --net "$checkout/benchmarks/drills/installs.sh" sealed ;;
esac
