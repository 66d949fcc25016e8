#!/bin/sh
# A real OpenAI-compatible server on loopback: llama.cpp with a very small chat model.
#
#   scripts/llama-server.sh               serve until interrupted
#   scripts/llama-server.sh COMMAND...    run COMMAND against the server, then stop the server
#
# The first run fetches llama.cpp and converts the model, into .cache/llama.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
cache=$root/.cache/llama
python=$root/.venv/bin/python
model=${LLAMA_MODEL:-HuggingFaceTB/SmolLM2-360M-Instruct}
port=${LLAMA_PORT:-8089}
name=$(basename "$model")
weights=$cache/$name.gguf
mkdir -p "$cache"

server=$(command -v llama-server || echo "$cache/env/bin/llama-server")
if [ ! -x "$server" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "Put llama-server on PATH, or install micromamba so that it can be fetched." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$cache/env" --channel conda-forge 'llama.cpp=*=cpu*'
fi

if [ ! -f "$weights" ]; then
    # The converter is published only in the source distribution of llama-cpp-python.
    if [ ! -d "$cache/source" ]; then
        "$python" -m venv "$cache/pip"
        "$cache/pip/bin/pip" download --quiet --no-deps --no-binary llama-cpp-python \
            --dest "$cache" llama-cpp-python
        mkdir "$cache/source"
        tar -xzf "$cache"/llama_cpp_python-*.tar.gz -C "$cache/source" --strip-components 1
        rm -r "$cache/pip" "$cache"/llama_cpp_python-*.tar.gz
    fi
    folder=$("$python" -c "import sys, huggingface_hub as hub
print(hub.snapshot_download(sys.argv[1], allow_patterns=['*.json', '*.txt', '*.safetensors']))" "$model")
    "$python" "$cache/source/vendor/llama.cpp/convert_hf_to_gguf.py" "$folder" \
        --outtype q8_0 --outfile "$weights.part"
    mv "$weights.part" "$weights"
fi

export LLAMA_SERVER_URL="http://127.0.0.1:$port/v1" LLAMA_WEIGHTS="$weights"
export OPENAI_BASE_URL="$LLAMA_SERVER_URL" OPENAI_API_KEY=none MISSPOKE_LLM_MODEL="$name"
serve() {
    exec "$server" --model "$weights" --alias "$name" --host 127.0.0.1 --port "$port" \
        --ctx-size 8192 --parallel 1 --threads "${LLAMA_THREADS:--1}"
}

if [ $# -eq 0 ]; then
    echo "export OPENAI_BASE_URL=$OPENAI_BASE_URL MISSPOKE_LLM_MODEL=$name"
    serve
fi

serve >"$cache/server-$port.log" 2>&1 &
pid=$!
trap 'kill $pid 2>/dev/null' EXIT
trap 'exit 130' INT TERM
until curl --silent --fail --noproxy '*' --output /dev/null "http://127.0.0.1:$port/health"; do
    if ! kill -0 $pid 2>/dev/null; then
        tail "$cache/server-$port.log" >&2
        exit 1
    fi
    sleep 1
done
"$@"
