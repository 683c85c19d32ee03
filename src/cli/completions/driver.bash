# shellcheck shell=bash
# @HEADER@

# Sets $answer to what the level $1, such as /hook, has for $2; fails if it has nothing.
__git_review_look_up() {
    case "$1 $2" in
# @TABLE@
        *) return 1 ;;
    esac
}

# Offers each line of standard input that starts with $1, with $2 before it and $3 after it.
__git_review_offer() {
    local line
    while IFS= read -r line; do
        if [[ -n $line && $line == "$1"* ]]; then COMPREPLY+=("${2-}$line${3- }"); fi
    done
}

__git_review_revisions() {
    local range=''
    [[ $1 != *..* ]] || range=${1%..*}..
    __git_review_offer "${1#"$range"}" "$range" <<<"$(
        echo HEAD
        git for-each-ref --format='%(refname:short)' refs/heads refs/remotes refs/tags 2>/dev/null
    )"
}

# Gerrit's client has the same name, and would upload the branch. Only this program has the mark.
__git_review_findings() {
    local program id
    program=$(type -P git-review)
    [[ $program == /* ]] && LC_ALL=C command grep -qsF git-review:gate "$program" || return
    while read -r id _; do
        __git_review_offer "$1" <<<"$id"
    done <<<"$("$program" completions --list-findings 2>/dev/null)"
}

__git_review_files() {
    local file
    while IFS= read -r file; do
        if [[ -d $file ]]; then
            COMPREPLY+=("$(printf %q "$file")/")
        elif [[ -n $file ]]; then
            COMPREPLY+=("$(printf %q "$file") ")
        fi
    done <<<"$(compgen -f -- "$1")"
}

# Completes the text $2 as the kind of value $1. With no offer, bash itself completes file names.
__git_review_values() {
    local choices=${1#* } last=${2##*,}
    case $1 in
        words*) __git_review_offer "$2" <<<"${choices// /$'\n'}" ;;
        list*) __git_review_offer "$last" "${2%"$last"}" '' <<<"${choices// /$'\n'}" ;;
        findings) __git_review_findings "$2" ;;
        revisions) __git_review_revisions "$2" ;;
        revisions-and-files)
            __git_review_revisions "$2"
            ((${#COMPREPLY[@]} == 0)) || __git_review_files "$2"
            ;;
    esac
    [[ $1 == *files ]] || compopt +o default +o bashdefault 2>/dev/null
}

# Git's completion calls this for `git review`, having set $words, $cword and $cur.
_git_review() {
    local answer level='' is_first=1 i=${__git_cmd_idx:-1}
    COMPREPLY=()
    for ((i++; i < cword; i++)); do
        if [[ ${words[i]} == -- ]]; then
            return
        elif __git_review_look_up "$level" subcommands && [[ " $answer " == *" ${words[i]} "* ]]; then
            level=$level/${words[i]}
        elif [[ ${words[i]} != -* ]]; then
            is_first=0
        elif __git_review_look_up "$level" "${words[i]}" && [[ ${words[i + 1]} != --* ]]; then
            ((++i < cword)) || { __git_review_values "$answer" "$cur"; return; }
        fi
    done

    if [[ $cur == --*=* ]]; then
        __git_review_look_up "$level" "${cur%%=*}" && __git_review_values "$answer" "${cur#*=}"
    elif [[ $cur == -* ]]; then
        __git_review_look_up "$level" flags && __git_review_values "words $answer" "$cur"
    else
        if ((is_first)) && __git_review_look_up "$level" subcommands; then
            __git_review_offer "$cur" <<<"${answer// /$'\n'}"
        fi
        __git_review_look_up "$level" operands && __git_review_values "$answer" "$cur"
    fi
    return 0
}

# The program may also be called by its own name.
__git_review_alone() {
    local cur=${COMP_WORDS[COMP_CWORD]} words=("${COMP_WORDS[@]}") cword=$COMP_CWORD __git_cmd_idx=0
    if declare -F _get_comp_words_by_ref >/dev/null; then
        _get_comp_words_by_ref -n =: cur words cword
    fi
    _git_review
}

complete -o bashdefault -o default -o nospace -F __git_review_alone git-review
