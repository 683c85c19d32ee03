//! An outline from one walk over a tree-sitter tree. Compiling a query would take longer.

use std::ops::{ControlFlow, RangeInclusive};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{Definition, DefinitionKind, Language, Name, Outline, words};

// Limits are on size and on work, never on time, so that a file always gets the same outline.
const MAX_BYTES: usize = 300_000;
/// Only minified code and embedded data have longer lines.
const MAX_LINE_BYTES: usize = 5_000;
/// Recovering from an error costs more the deeper the parser's stack is.
const MAX_NESTING: usize = 150;
/// The parser reports every 100 steps. Real code takes about one step for each byte.
const BYTES_PER_REPORT: usize = 25;

#[derive(Clone, Copy, PartialEq)]
enum NodeRole {
    Defines(DefinitionKind),
    Closure,
    Name,
    /// The body of a macro, which the grammar leaves as text.
    Unparsed,
    Other,
}

struct TreeWalk<'a> {
    text: &'a str,
    lines: &'a [&'a str],
    outline: Outline,
    damaged: Vec<RangeInclusive<usize>>,
    /// The byte at which the function that the walk is in ends.
    function_end: usize,
}

/// The outline and the lines where the grammar was confused, or `None` past a limit.
pub fn outline(
    language: Language,
    lines: &[&str],
) -> Option<(Outline, Vec<RangeInclusive<usize>>)> {
    let text = lines.join("\n") + "\n";
    let too_wide = lines.iter().any(|line| line.len() > MAX_LINE_BYTES);
    if text.len() > MAX_BYTES + lines.len() || too_wide {
        return None;
    }
    let tree = parse_tree(language, &text)?;
    let outline = Outline { parsed: true, ..Outline::default() };
    let mut walk = TreeWalk { text: &text, lines, outline, damaged: Vec::new(), function_end: 0 };
    let mut roles: Vec<Option<NodeRole>> = vec![None; tree.language().node_kind_count()];
    let mut role_of = |node: Node| match roles.get_mut(usize::from(node.kind_id())) {
        Some(known) => *known.get_or_insert_with(|| role(language, node)),
        None => NodeRole::Other,
    };
    let mut cursor = tree.walk();
    loop {
        walk.visit(cursor.node(), &mut role_of);
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some((walk.outline, walk.damaged));
            }
        }
    }
}

/// `None` for text that is nested too deeply, or that takes far more work than its size suggests.
pub fn parse_tree(language: Language, text: &str) -> Option<Tree> {
    if is_too_deep(text) {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).ok()?;
    let mut reports_left = 50 + text.len() / BYTES_PER_REPORT;
    let mut progress = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options))
}

fn is_too_deep(text: &str) -> bool {
    let mut depth = 0_usize;
    text.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    })
}

fn role(language: Language, node: Node) -> NodeRole {
    let (nodes, kind) = (language.nodes(), node.kind());
    let lists = [
        (nodes.functions, NodeRole::Defines(DefinitionKind::Function)),
        (nodes.types, NodeRole::Defines(DefinitionKind::Type)),
        (nodes.values, NodeRole::Defines(DefinitionKind::Value)),
        (nodes.scopes, NodeRole::Defines(DefinitionKind::Scope)),
        (nodes.closures, NodeRole::Closure),
        ("class_variable constant global_variable instance_variable name", NodeRole::Name),
        ("preproc_arg", NodeRole::Unparsed),
    ];
    match lists.iter().find(|(list, _)| list.split(' ').any(|listed| listed == kind)) {
        _ if !node.is_named() => NodeRole::Other,
        Some((_, role)) => *role,
        None if kind.contains("identifier") => NodeRole::Name,
        None => NodeRole::Other,
    }
}

impl TreeWalk<'_> {
    fn visit(&mut self, node: Node, role_of: &mut impl FnMut(Node) -> NodeRole) {
        let in_function = node.start_byte() < self.function_end;
        if node.is_error() && !in_function {
            self.damaged.push(span(node));
        }
        match role_of(node) {
            NodeRole::Name if node.child_count() == 0 => self.add_names(node),
            NodeRole::Unparsed => self.add_names(node),
            NodeRole::Closure if !in_function => self.define(node, None, DefinitionKind::Function),
            NodeRole::Defines(DefinitionKind::Value) => {
                let value = ["value", "right"].iter().find_map(|f| node.child_by_field_name(f));
                if value.is_some_and(|value| role_of(value) == NodeRole::Closure) {
                    self.define(node, name_of(node), DefinitionKind::Function);
                } else if !in_function {
                    self.define(node, name_of(node), DefinitionKind::Value);
                }
            }
            // In C, `struct name` is a definition only where it has a body.
            NodeRole::Defines(DefinitionKind::Type)
                if node.kind().ends_with("_specifier")
                    && node.child_by_field_name("body").is_none() => {}
            NodeRole::Defines(kind) => self.define(node, name_of(node), kind),
            NodeRole::Name | NodeRole::Closure | NodeRole::Other => {}
        }
    }

    fn define(&mut self, node: Node, name: Option<Node>, kind: DefinitionKind) {
        let (start, end) = span(node).into_inner();
        let end = end.min(self.lines.len());
        if start > end {
            return;
        }
        if kind == DefinitionKind::Function {
            self.function_end = self.function_end.max(node.end_byte());
            self.damaged.extend(node.has_error().then_some(start..=end));
        }
        let text = name.and_then(|name| self.text.get(name.byte_range())).unwrap_or_default();
        self.outline.definitions.push(Definition {
            name: words(text).next().map(|(_, word)| word.to_owned()).unwrap_or_default(),
            kind,
            start,
            line: name.map_or(start, |name| *span(name).start()).min(end),
            end,
        });
    }

    fn add_names(&mut self, node: Node) {
        let text = self.text.get(node.byte_range()).unwrap_or_default();
        let mut column = node.start_position().column;
        for (row, part) in (node.start_position().row..).zip(text.split('\n')) {
            for (start, word) in words(part) {
                let bytes = column + start..column + start + word.len();
                if self.lines.get(row).and_then(|line| line.get(bytes.clone())) == Some(word) {
                    self.outline.names.push(Name { line: row + 1, bytes });
                }
            }
            column = 0;
        }
    }
}

/// Follows declarators and qualifiers down to the name itself.
fn name_of(mut node: Node) -> Option<Node> {
    const FIELDS: [&str; 6] = ["name", "declarator", "left", "key", "property", "attribute"];
    for _ in 0..12 {
        let inner = FIELDS.iter().find_map(|field| node.child_by_field_name(field));
        node = match (inner, node.kind()) {
            (Some(inner), _) => inner,
            (None, "impl_item" | "generic_type") => node.child_by_field_name("type")?,
            (None, _) if node.named_child_count() == 0 => return Some(node),
            (None, kind) if kind.ends_with("_specifier") => return None,
            (None, _) => node.named_child(0)?,
        };
    }
    None
}

fn span(node: Node) -> RangeInclusive<usize> {
    let (start, end) = (node.start_position(), node.end_position());
    // A directive takes its line ending with it.
    start.row + 1..=(end.row + usize::from(end.column > 0)).max(start.row + 1)
}
