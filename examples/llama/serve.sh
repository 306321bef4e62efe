#!/bin/sh
# Serves SmolLM2-135M-Instruct on this machine until Ctrl-C. The first run installs llama.cpp from
# conda-forge, which needs micromamba, and converts the model. `serve.sh --setup` stops after that.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
store=${XDG_CACHE_HOME:-$HOME/.cache}/gatekeeper-llama
port=${LLAMA_PORT:-8080}
mkdir -p "$store"

if [ ! -x "$store/server/bin/llama-server" ]; then
    command -v micromamba >/dev/null || { echo "micromamba is not on PATH. Install it first." >&2; exit 2; }
    micromamba create --yes --quiet --prefix "$store/server" --override-channels -c conda-forge 'llama.cpp=*=cpu*'
fi
if [ ! -f "$store/smollm2.gguf" ]; then
    "${PYTHON:-python3}" -m venv "$store/convert"
    "$store/convert/bin/pip" install --quiet -r "$here/requirements.txt"
    "$store/convert/bin/python" "$here/to_gguf.py" "$store/smollm2.gguf"
fi
[ "${1:-}" != --setup ] || exit 0

cat <<SETTINGS
In another terminal (the limits fit the model's context of 8192 tokens):
export GATEKEEPER_BASE_URL=http://127.0.0.1:$port/v1 GATEKEEPER_MODEL=SmolLM2-135M-Instruct
export GATEKEEPER_MAX_PROMPT_BYTES=20000 GATEKEEPER_MAX_OUTPUT_TOKENS=256
SETTINGS
# Weights and cache are 32-bit: conda-forge's build uses no 16-bit instructions, and converts in software.
exec "$store/server/bin/llama-server" --model "$store/smollm2.gguf" --host 127.0.0.1 --port "$port" \
    --ctx-size 8192 --parallel 1 --cache-type-k f32 --cache-type-v f32 --flash-attn off
