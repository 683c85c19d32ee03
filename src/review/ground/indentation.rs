//! Gives a model's replacement the indentation of the lines that it replaces.
//!
//! Models write a replacement in three ways: indented as in the file, flush left, or as in the file
//! but for its first line, which starts at the code.

/// `new` stands for `quoted`, which is the model's copy of the file's whole `lines`. The result
/// takes the place of `lines`.
pub fn like_file(new: &str, quoted: &str, lines: &str) -> String {
    let new: Vec<&str> = new.trim_end().lines().skip_while(|line| is_blank(line)).collect();
    let Some((first, rest)) = new.split_first() else { return String::new() };
    let (file_indent, quoted_indent) = (nth_indent(lines, 0), nth_indent(quoted, 0));
    let file_indent = file_indent.unwrap_or_default();
    let has_same_kind =
        file_indent.is_empty() || file_indent.starts_with('\t') == first.starts_with('\t');
    if !indent(first).is_empty() && quoted_indent == Some(file_indent) && has_same_kind {
        // The model copies indentation faithfully, so another one is part of the fix.
        return new.join("\n");
    }
    let rest_is_in_place = indent(first).is_empty()
        && match nth_indent(lines, 1) {
            Some(second) if quoted_indent != Some(file_indent) => {
                nth_indent(quoted, 1) == Some(second)
            }
            _ => looks_in_place(first, rest, file_indent),
        };
    let spaces_per_tab = if file_indent.starts_with('\t') { smallest_step(&new) } else { None };
    let place = |(index, line): (usize, &&str)| {
        if is_blank(line) {
            return String::new();
        }
        if index > 0 && rest_is_in_place {
            return (*line).to_owned();
        }
        let Some(relative) = line.strip_prefix(indent(first)) else {
            // A line that closes a block lies to the left of the first one.
            let outdent = indent(first).len().saturating_sub(indent(line).len());
            let outdent = spaces_per_tab.map_or(outdent, |width| outdent / width);
            let kept = &file_indent[..file_indent.len().saturating_sub(outdent)];
            return format!("{kept}{}", line.trim_start());
        };
        let code = relative.trim_start_matches(' ');
        let spaces = relative.len() - code.len();
        match spaces_per_tab {
            Some(width) => {
                let (tabs, left) = ("\t".repeat(spaces / width), " ".repeat(spaces % width));
                format!("{file_indent}{tabs}{left}{code}")
            }
            None => format!("{file_indent}{relative}"),
        }
    };
    new.iter().enumerate().map(place).collect::<Vec<_>>().join("\n")
}

/// Whether the lines after a flush-left first line have the file's indentation already.
fn looks_in_place(first: &str, rest: &[&str], file_indent: &str) -> bool {
    let mut indents = rest.iter().filter(|line| !is_blank(line)).map(|line| indent(line));
    let opens_block = first.trim_end().ends_with([':', '{', '(', '[']);
    let body_is_too_shallow = opens_block && indents.clone().next() == Some(file_indent);
    !body_is_too_shallow && indents.all(|indent| indent.starts_with(file_indent))
}

/// The least difference between the depths of two lines, in spaces.
fn smallest_step(lines: &[&str]) -> Option<usize> {
    let code = lines.iter().filter(|line| !is_blank(line));
    let depths: Vec<usize> = code.map(|it| it.len() - it.trim_start_matches(' ').len()).collect();
    depths.windows(2).map(|pair| pair[0].abs_diff(pair[1])).filter(|&step| step > 1).min()
}

/// Counts only lines that are not blank.
fn nth_indent(text: &str, index: usize) -> Option<&str> {
    text.lines().filter(|line| !is_blank(line)).nth(index).map(indent)
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

#[cfg(test)]
mod tests {
    use super::like_file;

    #[test]
    fn each_way_of_writing_a_replacement_ends_up_as_in_the_file() {
        let guarded = "    if a:\n        return 0\n    return b";
        for (new, quoted, lines, wanted) in [
            ("return b", "return a", "    return a", "    return b"),
            ("if a:\n    return 0\nreturn b", "return a", "    return a", guarded),
            ("if a:\n        return 0\n    return b", "return a", "    return a", guarded),
            (guarded, "return a", "    return a", guarded),
            (guarded, "    return a", "    return a", guarded),
            ("if a:\n    return 0", "return a", "    return a", "    if a:\n        return 0"),
            ("    return a", "        return a", "        return a", "    return a"),
            ("b();\n}", "a();\n}", "    a();\n}", "    b();\n}"),
            ("if a {\n    b()\n}", "b()", "\tb()", "\tif a {\n\t\tb()\n\t}"),
            ("\n", "a", "  a", ""),
        ] {
            assert_eq!(like_file(new, quoted, lines), wanted, "{new:?} for {quoted:?}");
        }
    }
}
