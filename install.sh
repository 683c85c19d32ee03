#!/bin/sh
# Builds `git review` and installs the program, its manual page and its shell completions.
set -eu

usage() {
    cat <<'END'
Usage: ./install.sh [--prefix <folder>] [--hook]
       ./install.sh [--prefix <folder>] --uninstall

  --prefix <folder>  Install in <folder>/bin and <folder>/share. By default, the first of
                     ~/.local, /usr/local, ~/.cargo and ~ whose bin is writable and on PATH
  --hook             Also install the pre-push hook in the current folder's repository
  --uninstall        Remove what was installed; with --hook, that repository's hook too

PREBUILT_BINARY=<file> installs that program instead of building one.
END
}

fail() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 2
}

warn() {
    printf 'warning: %s\nhint: %s\n' "$1" "$2" >&2
}

# Gerrit's client has the same file names. Every file of ours holds this mark.
is_ours() {
    [ -f "$1" ] && LC_ALL=C grep -qsF git-review:gate "$1"
}

is_foreign() {
    { [ -e "$1" ] || [ -L "$1" ]; } && ! is_ours "$1"
}

is_on_path() {
    case :$PATH: in *:"$1":* | *:"$1"/:*) return 0 ;; esac
    return 1
}

# Whether the folder, or the nearest one above it that exists, can be written to.
is_writable() {
    if [ -e "$1" ]; then [ -d "$1" ] && [ -w "$1" ]; else is_writable "$(dirname "$1")"; fi
}

usual_prefixes() {
    printf '%s\n' "$home/.local" /usr/local "$cargo_home" "$home"
}

default_prefix() {
    usable=$(usual_prefixes | while IFS= read -r folder; do
        if is_on_path "$folder/bin" && is_writable "$folder/bin" && is_writable "$folder/share" &&
            ! is_foreign "$folder/bin/git-review"; then
            printf '%s\n' "$folder"
        fi
    done)
    # An earlier installation is replaced, so that it cannot hide the new one.
    installed=$(printf '%s\n' "$usable" "$home/.local" | while IFS= read -r folder; do
        if [ -n "$folder" ] && is_ours "$folder/bin/git-review"; then printf '%s\n' "$folder"; fi
    done)
    printf '%s\n' "$installed" "$usable" "$home/.local" | sed -n '/./{p;q;}'
}

# Calls $1 with the source and the destination of every file but the program.
each_document() {
    "$1" man/git-review.1 "$prefix/share/man/man1/git-review.1"
    "$1" completions/git-review.bash "$shell_data/bash-completion/completions/git-review"
    "$1" completions/git-review.fish "$shell_data/fish/vendor_completions.d/git-review.fish"
    "$1" completions/startup.fish "$shell_data/fish/vendor_conf.d/git-review.fish"
    "$1" completions/_git-review "$shell_data/zsh/site-functions/_git-review"
}

# A rename replaces a program that is running, and never leaves half a file.
put() {
    if ! { mkdir -p "$(dirname "$2")" && cp "$1" "$2.new.$$" && chmod "$3" "$2.new.$$" &&
        mv -f "$2.new.$$" "$2"; }; then
        rm -f "$2.new.$$"
        fail "cannot write $2" "choose another folder with --prefix"
    fi
    echo "installed $2"
}

put_document() {
    if is_foreign "$2" || [ -e "$2.gz" ]; then
        warn "left $2 alone: it belongs to another git-review, probably Gerrit's" \
            "\`git review man\` and \`git review completions <shell>\` print this program's"
    else
        put "$source/$1" "$2" 644
    fi
}

remove() {
    if is_ours "$2"; then
        rm -f "$2" || fail "cannot remove $2" "run this as the user who installed it"
        echo "removed $2"
    elif is_foreign "$2"; then
        echo "left $2 alone: it belongs to another program"
    fi
}

build() {
    PATH=$PATH:$cargo_home/bin
    command -v cargo >/dev/null ||
        fail "cargo was not found" "install Rust 1.95 or later with rustup, then run this again"
    command -v "${CC:-cc}" >/dev/null ||
        fail "no C compiler was found" "install gcc or clang, then run this again"
    cd "$source"
    cargo build --release --locked --bin git-review --target-dir "$target" ||
        fail "the build failed" "see cargo's message above; Rust 1.95 or later is needed"
}

check_path() {
    first=$(command -v git-review || true)
    if [ -n "$first" ] && ! is_ours "$first"; then
        warn "$first comes first on PATH. If it is Gerrit's client, \`git review\` UPLOADS your branch" \
            "put $prefix/bin before it: export PATH=\"$prefix/bin:\$PATH\" (the hook is safe either way)"
    elif ! is_on_path "$prefix/bin"; then
        warn "$prefix/bin is not on PATH" \
            "add this to your shell's start-up file: export PATH=\"$prefix/bin:\$PATH\""
    elif [ -n "$first" ] && ! cmp -s "$first" "$program"; then
        warn "another version, $first, comes first on PATH" "remove it, or put $prefix/bin before it"
    fi
}

install_all() {
    ! is_foreign "$program" ||
        fail "$program is another program, probably Gerrit's client, and was left alone" \
            "choose another folder with --prefix"
    is_writable "$prefix/bin" ||
        fail "cannot write to $prefix/bin" "choose another folder with --prefix"
    binary=${PREBUILT_BINARY:-$target/release/git-review}
    [ -n "${PREBUILT_BINARY:-}" ] || (build)
    is_ours "$binary" || fail "$binary is not a build of this program" "unset PREBUILT_BINARY"

    put "$binary" "$program" 755
    each_document put_document
    case ${SHELL:-}:$shell_data in
        *zsh:/usr/local/share) ;;
        *zsh:*) echo "For zsh, add before compinit: fpath+=('$shell_data/zsh/site-functions')" ;;
    esac
    check_path
    if $hook; then
        "$program" hook install
    else
        echo "In a repository, run \`git review\`; \`git review hook install\` reviews every push."
    fi
}

uninstall_all() {
    if $hook && is_ours "$program"; then "$program" hook uninstall; fi
    is_ours "$program" || echo "git review is not installed in $prefix"
    remove - "$program"
    each_document remove
    echo "Settings, rules and notes were kept. A hook that is left warns and lets pushes go."
}

prefix='' hook=false action=install_all
while [ $# -gt 0 ]; do
    case $1 in
        --prefix | --prefix=*)
            if [ "$1" = --prefix ]; then prefix=${2:-} && shift $(($# > 1)); else prefix=${1#*=}; fi
            [ -n "$prefix" ] || fail "--prefix needs a folder" "for example: --prefix ~/.local"
            ;;
        --hook) hook=true ;;
        --uninstall) action=uninstall_all ;;
        -h | --help) usage && exit ;;
        *) fail "unknown argument $1" "see $0 --help" ;;
    esac
    shift
done

home=${HOME:-$(cd ~ && pwd)}
cargo_home=${CARGO_HOME:-$home/.cargo}
source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
target=${CARGO_TARGET_DIR:-$source/target}
case $target in /*) ;; *) target=$PWD/$target ;; esac

case $prefix in
    '') prefix=$(default_prefix) ;;
    /*) ;;
    \~ | \~/*) prefix=$home${prefix#?} ;;
    *) prefix=$PWD/$prefix ;;
esac
prefix=${prefix%/}
program=$prefix/bin/git-review
# Shells look in the user's data folder, not beside every folder on PATH as man does.
case $prefix in
    "$cargo_home" | "$home") shell_data=${XDG_DATA_HOME:-$home/.local/share} ;;
    *) shell_data=$prefix/share ;;
esac

if $hook && ! git rev-parse --git-dir >/dev/null 2>&1; then
    fail "--hook needs a repository, and $PWD is not in one" "run $source/install.sh from inside it"
fi
$action
