# fish 3.6.0 never loads the completions of a git subcommand by itself (git-review:gate).
if test $version = 3.6.0
    set -l completions (status dirname)/../vendor_completions.d/git-review.fish
    test -f $completions; and source $completions
end
