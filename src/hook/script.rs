//! The shell code that runs this program: the script that is installed, and the one line that does
//! its job in a hook manager's file.

use std::path::Path;

use super::MARK;
use super::program::USUAL_FOLDERS;
use super::site::PRE_PUSH;
use crate::digest::digest;

/// Under another hook's name it starts a background review.
const SCRIPT: &str = include_str!("../../hooks/pre-push");
/// The line of the script that an installation fills in.
const PROGRAM_LINE: &str = "program=''";
/// The `fingerprint` of each script that an earlier release installed.
const EARLIER_FORMATS: [&str; 1] = ["0f9615dc9388bec172cbc0e65a341137"];

/// Without a program, the script searches `PATH` and the usual folders.
pub(super) fn for_hook(hook: &str, program: Option<&Path>) -> String {
    let path = program.and_then(Path::to_str).filter(|path| !path.contains('\n'));
    let quoted = path.unwrap_or_default().replace('\'', r"'\''");
    SCRIPT.replace(PRE_PUSH, hook).replacen(PROGRAM_LINE, &format!("program='{quoted}'"), 1)
}

/// Every format of the script starts its second line in the same way.
pub(super) fn is_ours(text: &str, hook: &str) -> bool {
    let header = format!("# The {hook} hook of `git review`");
    text.lines().take(3).any(|line| line.starts_with(&header))
}

/// Whether someone has changed our script since it was installed.
pub(super) fn is_edited(text: &str, hook: &str) -> bool {
    let found = fingerprint(text);
    found != fingerprint(&for_hook(hook, None)) && !EARLIER_FORMATS.contains(&found.as_str())
}

fn fingerprint(script: &str) -> String {
    digest(script.lines().filter(|line| !line.starts_with("program=")))
}

/// A line that can be committed. A plain `git review hook run` would reach Gerrit's client on a
/// machine that has it, and fail every push on one that has neither program.
pub(super) fn one_line(hook: &str) -> String {
    let search = |command: &str| {
        format!(
            "IFS=:; p=$PATH:{USUAL_FOLDERS}; for d in $p; do case $d in /*) \
             LC_ALL=C grep -qsF {MARK} \"$d/git-review\" && \
             exec \"$d/git-review\" hook {command} \"$@\";; esac; done"
        )
    };
    if hook == PRE_PUSH {
        let warning = "warning: git review is not installed, so this push was NOT reviewed";
        format!("({}; echo \"{warning}\" >&2) || exit", search("run"))
    } else {
        format!("({}) || true", search("after-commit"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_differs_from_the_shipped_one_only_in_its_program() {
        assert_eq!(for_hook(PRE_PUSH, None), SCRIPT);
        let script = for_hook(PRE_PUSH, Some(Path::new("/opt/it's $here/git-review")));
        let changed: Vec<_> = script.lines().filter(|line| !SCRIPT.contains(line)).collect();
        assert_eq!(changed, [r"program='/opt/it'\''s $here/git-review'"]);
    }

    #[test]
    fn the_script_searches_as_the_line_does() {
        assert!(SCRIPT.contains(MARK) && SCRIPT.contains(USUAL_FOLDERS));
    }

    #[test]
    fn the_released_script_does_not_count_as_edited() {
        let released = include_str!("../../tests/cli/setup/pre-push-format-1");
        assert_eq!([fingerprint(released)], EARLIER_FORMATS);
        assert!(is_ours(released, PRE_PUSH) && is_edited(&format!("{released}true\n"), PRE_PUSH));
    }
}
