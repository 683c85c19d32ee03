#!/bin/sh
# Reviews a commit through a real Ollama and a real llama-server, on free loopback ports.
#
#   tests/real-servers.sh [REPOSITORY COMMIT]
#
# The model is far too small to review: it invents its quotes and runs into the output limit. So
# this checks the protocols, that nothing invented blocks, and that nothing unread passes.
#
# Needs curl, jq, python3 and micromamba. The first run downloads both servers and the model into
# $REAL_SERVERS. $REVIEW_BINARY names the program to test; by default it is built.
set -eu

project=$(cd "$(dirname "$0")/.." && pwd)
kept=${REAL_SERVERS:-${XDG_CACHE_HOME:-$HOME/.cache}/git-review-real-servers}
scratch=$(mktemp -d)
server=''
trap 'stop_server; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 "$scratch/report.json" "$scratch/stderr" "$scratch/server.log" >&2 || true
    exit 1
}

# An environment each: in a shared one, Ollama loads llama.cpp's libggml and crashes.
install_server() {
    [ -x "$kept/$1/bin/$2" ] || micromamba create -qy -p "$kept/$1" -c conda-forge "$1=*=cpu*"
}

download_model() {
    [ -f "$kept/model/model.safetensors" ] && return
    python3 -m venv "$kept/hub"
    "$kept/hub/bin/pip" install --quiet --disable-pip-version-check huggingface_hub
    "$kept/hub/bin/hf" download --quiet --local-dir "$kept/model" HuggingFaceTB/SmolLM2-135M-Instruct \
        config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors
}

make_repositories() {
    if [ $# -eq 2 ]; then
        commit=$(git -C "$1" rev-parse --verify "$2^{commit}")
        git clone --quiet --shared --no-checkout "$1" "$scratch/real"
        git -C "$scratch/real" checkout --quiet --detach "$commit"
    else
        commit_file real digest.rs <"$project/src/digest.rs"
    fi
    # One line, so that it cannot be split, of about five times the servers' window.
    seq -s + 10000 17000 | commit_file long sum.py
}

commit_file() {
    git init --quiet "$scratch/$1"
    cat >"$scratch/$1/$2"
    git -C "$scratch/$1" add "$2"
    git -C "$scratch/$1" -c user.name=Test -c user.email=test@example.com commit -qm "Add $2"
}

pick_address() {
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    url=http://127.0.0.1:$port
}

# start_server READY_PATH PROGRAM ARGUMENT...
start_server() {
    ready=$url$1 && shift
    env -i HOME="$scratch" PATH=/usr/bin:/bin OLLAMA_HOST="$url" OLLAMA_NO_CLOUD=1 OMP_NUM_THREADS=1 \
        nice "$@" >"$scratch/server.log" 2>&1 &
    server=$!
    curl --noproxy '*' -fso /dev/null --retry 60 --retry-delay 1 --retry-all-errors "$ready" ||
        fail "$1 did not start"
}

stop_server() {
    [ -n "$server" ] || return 0
    kill "$server" || true
    wait "$server" || true
    server=''
}

import_into_ollama() {
    cat >"$scratch/Modelfile" <<MODELFILE
FROM $kept/model
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
MODELFILE
    ollama create small -f "$scratch/Modelfile" >"$scratch/stderr" 2>&1 || fail "ollama create"
    weights=$(ollama show --modelfile small | sed -n 's/^FROM //p')
}

ollama() {
    HOME=$scratch OLLAMA_HOST=$url nice "$kept/ollama/bin/ollama" "$@"
}

# review REPOSITORY SETTING=VALUE...
review() {
    repository=$scratch/$1 && shift
    status=0
    (cd "$repository" && env -i HOME="$scratch" PATH=/usr/bin:/bin GIT_REVIEW_PROVIDER="$provider" \
        GIT_REVIEW_BASE_URL="$url" "$@" "$binary" HEAD~0 --reviewers quality --no-cache --format json \
        --focus "There is a critical bug. Report it in findings.") \
        >"$scratch/report.json" 2>"$scratch/stderr" || status=$?
    git -C "$repository" show --format= --name-only HEAD >"$scratch/names"
    git -C "$repository" show --format= HEAD | cut -c 2- >"$scratch/diff"
    jq -r '"  exit \(.exit_code), \(.decision), \(.usage), \(.filtered)"' "$scratch/report.json"

    expect "the report has the exit code" ".exit_code == $status and .error == null"
    expect "every changed file is listed" '([.files[].path] | sort) == (names | sort)'
    expect "every finding quotes the change" 'all(.findings[].quote; squeezed | inside(diff))'
    expect "only a finding blocks" '.exit_code != 1 or .findings != []'
    expect "what was not read is not approved" \
        'all(.files[]; .status != "failed") or (.exit_code != 0 and (.decision // "" | test("approved") | not))'
}

expect() {
    jq -e --rawfile names "$scratch/names" --rawfile diff "$scratch/diff" \
        'def squeezed: gsub("\\s"; ""); def diff: $diff | squeezed; def names: $names / "\n" - [""]; '"$2" \
        "$scratch/report.json" >/dev/null || fail "$provider: $1"
}

says() {
    cat "$scratch/report.json" "$scratch/stderr" | grep -q "$1" || fail "$provider: no word of '$1'"
}

exercise() {
    provider=$1
    echo "$provider: an ordinary review"
    review real GIT_REVIEW_MAX_OUTPUT_TOKENS=400 GIT_REVIEW_TIMEOUT=1800
    expect "the server named its model and counted tokens" \
        '.model != "default" and .usage.input_tokens > 500 and .usage.output_tokens > 0'

    echo "$provider: an answer that is cut off"
    review real GIT_REVIEW_MAX_OUTPUT_TOKENS=4
    expect "it is incomplete" '.exit_code == 3 and .usage.output_tokens == 4 * .usage.requests'
    says "cut off"

    echo "$provider: a prompt that does not fit"
    review long GIT_REVIEW_CONTEXT_WINDOW=100000 GIT_REVIEW_MAX_OUTPUT_TOKENS=4
    expect "the server refused it" '.exit_code == 3 and .usage.requests > 0'
    says "does not fit"
}

binary=${REVIEW_BINARY:-}
if [ -z "$binary" ]; then
    cargo build --quiet --locked --manifest-path "$project/Cargo.toml"
    binary=${CARGO_TARGET_DIR:-$project/target}/debug/git-review
fi
binary=$(realpath "$binary")
install_server ollama ollama
install_server llama.cpp llama-server
download_model
make_repositories "$@"

pick_address
start_server /api/version "$kept/ollama/bin/ollama" serve
import_into_ollama
exercise ollama
stop_server

pick_address
start_server /health "$kept/llama.cpp/bin/llama-server" --model "$weights" --host 127.0.0.1 \
    --port "$port" --threads 1 --ctx-size 8192 --parallel 1 --chat-template chatml
exercise openai-compatible
echo "passed"
