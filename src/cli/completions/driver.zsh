#compdef git-review
#description review a change with a team of model reviewers
# @HEADER@

# Sets $subcommands, $flags and $operands for the level $1, such as /hook.
__git_review_look_up() {
  case $1 in
# @TABLE@
  esac
}

__git_review_revisions() {
  local -a names expl
  names=(HEAD ${(f)"$(git for-each-ref --format='%(refname:short)' refs/heads refs/remotes refs/tags 2>/dev/null)"})
  compset -P '*..'
  _wanted revisions expl revision compadd -a names
}

# Gerrit's client has the same name, and would upload the branch. Only this program has the mark.
__git_review_findings() {
  local program=$(whence -p git-review)
  [[ $program == /* ]] && LC_ALL=C command grep -qsF git-review:gate $program || return
  local -a findings
  findings=(${(f)"$($program completions --list-findings 2>/dev/null)"})
  findings=(${findings/$'\t'/:})
  _describe -V -t findings finding findings
}

__git_review_revisions_and_files() {
  if (( ${${words[1,CURRENT-1]}[(I)--]} )); then
    _files
  else
    _alternative 'revisions:revision:__git_review_revisions' 'files:file:_files'
  fi
}

_git-review() {
  local -a subcommands flags
  local operands with_value level='' curcontext=$curcontext state line ret=1
  local -A opt_args
  local -i i

  __git_review_look_up ''
  for (( i = 2; i < CURRENT; i++ )); do
    with_value="${(b)words[i]}=*]:value:*"
    if [[ $words[i] == -- ]]; then
      break
    elif [[ -n ${(M)flags:#$~with_value} ]]; then
      (( i++ ))
    elif (( $subcommands[(I)${(b)words[i]}:*] )); then
      level=$level/$words[i]
      __git_review_look_up $level
      shift $(( i - 1 )) words
      (( CURRENT -= i - 1, i = 1 ))
    fi
  done

  _arguments -C -S $flags '*: :->operand' && ret=0
  if [[ $state == operand ]]; then
    if (( $#subcommands && $#line <= 1 && ! ${${words[1,CURRENT-1]}[(I)--]} )); then
      _describe -t commands subcommand subcommands && ret=0
    fi
    [[ $operands != ' ' ]] && _alternative "operands:operand:$operands" && ret=0
  fi
  return ret
}

# Loaded from $fpath this file is the function's body; sourced, it only registers the function.
if [[ $funcstack[1] == _git-review ]]; then
  _git-review "$@"
else
  compdef _git-review git-review
fi
