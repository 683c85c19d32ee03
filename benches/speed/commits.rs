//! Real commits, picked from the clean manifest by rule.

use crate::Options;
use crate::common::Result;
use crate::common::corpus::{self, Case};
use crate::meter::Rig;

const SOURCE_EXTENSIONS: [&str; 7] = ["*.c", "*.go", "*.java", "*.js", "*.py", "*.rs", "*.ts"];
/// A shorter line is too likely to be found in several places.
const SHORTEST_QUOTE: usize = 24;

/// The first commit of each repository, then the second of each, and so on.
pub fn in_turns() -> Result<Vec<Case>> {
    let cases = corpus::clean()?;
    let turn =
        |index: usize| cases[..index].iter().filter(|case| case.repo == cases[index].repo).count();
    let mut order: Vec<usize> = (0..cases.len()).collect();
    order.sort_by_cached_key(|&index| turn(index));
    Ok(order.into_iter().map(|index| cases[index].clone()).collect())
}

/// The case's commit as `topic` and its parent as `main`, with no files checked out.
pub fn open<'a>(options: &'a Options, case: &Case) -> Result<Rig<'a>> {
    let clones = options.clones.as_ref().ok_or("this section needs --clones")?;
    let rig = Rig::new(options)?;
    rig.sandbox.show(case, clones)?;
    Ok(rig)
}

pub fn check_out(rig: &Rig) -> Result<()> {
    rig.sandbox.git(&["reset", "-q", "--hard"])?;
    rig.settle()
}

/// The number of files, and of lines added and removed.
pub fn size(rig: &Rig) -> Result<(usize, usize)> {
    let rows = rig.sandbox.git(&["diff", "-M", "--numstat", "main", "topic"])?;
    let counts = rows.lines().flat_map(|row| row.split('\t').take(2).flat_map(str::parse::<usize>));
    Ok((rows.lines().count(), counts.sum()))
}

/// The path and text of each added line of source, outside tests, that a finding could quote.
pub fn quotable_lines(rig: &Rig) -> Result<Vec<(String, String)>> {
    let args = [&["diff", "-M", "-U0", "main", "topic", "--", ":!*test*"], &SOURCE_EXTENSIONS[..]];
    let diff = rig.sandbox.git(&args.concat())?;
    let (mut path, mut lines) = ("", Vec::new());
    for line in diff.lines() {
        if let Some(name) = line.strip_prefix("+++ b/") {
            path = name;
        } else if let Some(text) = line.strip_prefix('+').map(str::trim)
            && text.len() >= SHORTEST_QUOTE
            && diff.matches(text).count() == 1
        {
            lines.push((path.to_owned(), text.to_owned()));
        }
    }
    Ok(lines)
}
