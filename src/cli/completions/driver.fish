# @HEADER@

# Whether the subcommands typed so far lead to this level, such as /hook.
function __git_review_is_at --argument-names wanted
    set -l level ''
    set -l previous ''
    for word in (commandline -opc)[2..-1]
        if contains -- "$level/$word" $__git_review_levels
            and not contains -- "$previous" $__git_review_flags_with_values
            set level "$level/$word"
        end
        set previous $word
    end
    test "$level" = "$wanted"
end

function __git_review_typed_value
    commandline -ct | string replace -r -- '^--[^=]*=' ''
end

function __git_review_revisions
    set -l range (__git_review_typed_value | string match -r '^.*\.\.')
    set -l names HEAD (git for-each-ref --format='%(refname:short)' refs/heads refs/remotes refs/tags 2>/dev/null)
    printf '%s\tRevision\n' "$range"$names
end

# Gerrit's client has the same name, and would upload the branch. Only this program has the mark.
function __git_review_findings
    set -l program (command -s git-review | string match '/*')
    and env LC_ALL=C grep -qsF git-review:gate $program
    and $program completions --list-findings 2>/dev/null
end

function __git_review_list
    set -l chosen (__git_review_typed_value | string match -r '^.*,')
    printf '%s\n' "$chosen"$argv
end

# Other versions pass `git review` on to the rules below by themselves.
if test $version = 3.6.0
    complete -c git -f -n '__fish_git_using_command review' -a '(__fish_git_complete_custom_command review)'
end

complete -c git-review -f
# @TABLE@
