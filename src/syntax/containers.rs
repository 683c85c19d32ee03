//! Which type each part of a file belongs to, read from the layout without a grammar.
//!
//! Every file that may define a name is asked this, so it has to cost no more than reading.

use std::ops::Range;

use super::focus::is_label;
use super::line::last_word;
use super::{indent, words};
use crate::word_set::WordSet;

static MODIFIERS: WordSet = WordSet::new(
    "abstract crate data declare default export final internal open partial \
    private protected pub public readonly sealed static super typedef unsafe",
);
static TYPE_KEYWORDS: WordSet =
    WordSet::new("class enum impl interface module object record struct trait union");
/// A longer line is minified code or data.
const MAX_HEADER_BYTES: usize = 400;

/// A class, a struct or an `impl` block, or a Go or C++ method that stands outside its type.
#[derive(Debug)]
pub struct Container {
    /// The type's name.
    pub name: String,
    /// What it extends or implements.
    pub parents: Vec<String>,
    /// Its header has nothing after the name, so it inherits from nothing at all.
    pub is_bare: bool,
    /// From just after the name to the end of the body.
    pub bytes: Range<usize>,
    /// The indentation of its fields. A method has none.
    pub member_indent: Option<usize>,
    outer: Option<usize>,
}

/// In the order of the file.
#[derive(Debug, Default)]
pub struct Containers(Vec<Container>);

impl Containers {
    pub fn of(text: &str) -> Self {
        let mut all: Vec<Container> = Vec::new();
        // The index, the header's indentation and whether it may have fields, innermost last.
        let mut open: Vec<(usize, usize, bool)> = Vec::new();
        let mut next = 0;
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1);
        for end in ends.chain([text.len()]) {
            let start = std::mem::replace(&mut next, end);
            let line = &text[start..end];
            let Some(width) = indent(line) else { continue };
            let code = line.trim_ascii();
            if code.starts_with(['{', ')', '#', '/', '*']) || code == "where" {
                continue;
            }
            while let Some(&(index, margin, has_fields)) = open.last() {
                if width > margin || is_label(code) {
                    let container = &mut all[index];
                    if has_fields && container.member_indent.is_none() && !is_label(code) {
                        if names_parents(code) {
                            container.parents.extend(type_names(code));
                            container.is_bare = false;
                        } else {
                            container.member_indent = Some(width);
                        }
                    }
                    break;
                }
                all[index].bytes.end = start;
                open.pop();
            }
            if line.len() > MAX_HEADER_BYTES {
                continue;
            }
            let of_type = type_header(line);
            let has_fields = of_type.is_some();
            let of_method = || Some((receiver_type(line, width)?, Vec::new()));
            if let Some((name, parents)) = of_type.or_else(of_method) {
                all.push(Container {
                    name: line[name.clone()].to_owned(),
                    parents,
                    is_bare: matches!(line[name.end..].trim(), ":" | "{"),
                    bytes: start + name.end..text.len(),
                    member_indent: None,
                    outer: open.last().map(|(index, ..)| *index),
                });
                open.push((all.len() - 1, width, has_fields));
            }
        }
        Self(all)
    }

    /// The innermost one that holds a byte.
    pub fn at(&self, offset: usize) -> Option<&Container> {
        let last = self.0.partition_point(|it| it.bytes.start <= offset).checked_sub(1);
        let outwards = std::iter::successors(last, |index| self.0[*index].outer);
        outwards.map(|index| &self.0[index]).find(|it| it.bytes.contains(&offset))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Container> {
        self.0.iter()
    }
}

/// The line goes on with the header above it.
fn names_parents(code: &str) -> bool {
    ["extends ", "implements ", ": "].iter().any(|start| code.starts_with(start))
}

/// Where the name stands in a line that opens a type, and the type's parents.
fn type_header(line: &str) -> Option<(Range<usize>, Vec<String>)> {
    let code = line.trim_ascii();
    if !code.starts_with(|first: char| first.is_ascii_lowercase()) || code.ends_with(';') {
        return None;
    }
    let (keyword_at, keyword) = words(line).find(|(_, word)| !MODIFIERS.contains(word))?;
    if keyword != "type" && !TYPE_KEYWORDS.contains(keyword) {
        return None;
    }
    let bare = without_generics(line);
    let (mut at, mut name) = words(&bare).find(|(at, _)| *at > keyword_at)?;
    let mut parents = Vec::new();
    if keyword == "impl" {
        let head = bare.split([' ', '\n']).take_while(|part| !matches!(*part, "{" | "where"));
        let head = &bare[..head.map(|part| part.len() + 1).sum::<usize>().min(bare.len())];
        (at, name) = words(head).last()?;
        parents.extend(head.split_once(" for ").map(|(it, _)| last_word(it.trim_end()).to_owned()));
    } else {
        let after = bare[at + name.len()..].trim();
        let opens = if keyword == "type" {
            ["struct", "interface", "= {"].iter().any(|start| after.starts_with(start))
        } else {
            let starts = ["{", ":", "(", "<", "extends", "implements", "where", "final"];
            after.is_empty() || starts.iter().any(|start| after.starts_with(start))
        };
        if !opens || !bare[keyword_at + keyword.len()..at].trim().is_empty() {
            return None;
        }
        parents.extend(type_names(after));
    }
    Some((at..at + name.len(), parents))
}

/// The same bytes with spaces for all between `<` and `>`. Ruby's `A < B` is left alone.
fn without_generics(line: &str) -> String {
    let mut bare = String::with_capacity(line.len());
    let mut depth = 0_usize;
    for (at, letter) in line.char_indices() {
        depth += usize::from(letter == '<' && !line[at + 1..].starts_with(' '));
        if depth == 0 {
            bare.push(letter);
        } else {
            bare.extend(std::iter::repeat_n(' ', letter.len_utf8()));
            depth -= usize::from(letter == '>' && !line[..at].ends_with('-'));
        }
    }
    bare
}

fn type_names(header: &str) -> Vec<String> {
    let header = without_generics(header.split(['{', '#']).next().unwrap_or(header));
    let is_type = |word: &&str| word.trim_start_matches('_').starts_with(char::is_uppercase);
    words(&header).map(|(_, word)| word).filter(is_type).map(str::to_owned).collect()
}

/// Where the `Pool` of `func (p *Pool) name(` or of `void Pool::name(` stands.
fn receiver_type(line: &str, width: usize) -> Option<Range<usize>> {
    if width > 0 || line.trim_end().ends_with(';') {
        return None;
    }
    let through_type = if line.starts_with("func (") {
        line.split([')', '[']).next()?
    } else {
        let (head, _) = line.split_once('(')?;
        head.strip_suffix(last_word(head))?.trim_end_matches('~').strip_suffix("::")?
    };
    let name = last_word(through_type);
    let is_named = !name.is_empty() && !through_type.contains('=');
    is_named.then(|| through_type.len() - name.len()..through_type.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_tells_whose_member_a_name_is() {
        for (text, expected) in [
            ("class Cart(base.Bag):\n    x = 1\n\n    def here(self): pass\n", "Cart Bag"),
            ("class Cart:\n    pass\ndef f():\n    here()\n", ""),
            (
                "impl<T: Fn() -> u8> a::Bag<T> for Cart<T>\nwhere\n{\n    fn here() {}\n}",
                "Cart Bag",
            ),
            ("pub(crate) struct Cart<'a> {\n    here: u8,\n}\n", "Cart"),
            ("final class Cart<T extends A>\n    extends Bag<T> {\n  int here;\n}\n", "Cart Bag"),
            ("class Cart {\n  class Item {\n  }\n  void here() {}\n}\n", "Cart"),
            ("class Cart : public Bag\n{\npublic:\n  void here();\n};\n", "Cart Bag"),
            ("class Cart < Bag\n  def here\n  end\nend\n", "Cart Bag"),
            ("func (c *Cart[T]) here() {\n}\n", "Cart"),
            ("type Cart struct {\n\there int\n}\n", "Cart"),
            ("int Cart::add(int a)\n{\n  here();\n}\n", "Cart"),
            ("static struct cart *add(int a)\n{\n  here();\n}\n", ""),
            ("module = load(\n  here)\n", ""),
        ] {
            let containers = Containers::of(text);
            let found = containers.at(text.find("here").unwrap());
            let names = found.into_iter().flat_map(|it| [&it.name].into_iter().chain(&it.parents));
            assert_eq!(names.cloned().collect::<Vec<_>>().join(" "), expected, "{text}");
        }
    }
}
