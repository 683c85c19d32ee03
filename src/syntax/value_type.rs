//! The type of a variable, a field or a call, where a declaration in the same file spells it out.

use super::line::last_word;
use super::plain::{MAX_LINES_UP, enclosing_header};
use super::{Mention, MentionShape, SourceFile, family, indent, is_comment, is_word_byte, words};
use crate::word_set::WordSet;

/// Bounds the search for a declaration. Few names are mentioned more often in one file.
const MAX_MENTIONS: usize = 200;
/// Words of a type that pass a call on to what follows them.
static TRANSPARENT: WordSet = WordSet::new(
    "Arc Box Final Lazy Option Optional Pin Promise Rc Readonly await const dyn \
    final impl mut new private protected public readonly shared_ptr static std struct unique_ptr \
    volatile",
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeName<'a> {
    /// The `http` of `http.Server`.
    pub module: Option<&'a str>,
    pub name: &'a str,
}

/// What the lines above a use say about a variable.
pub enum LocalVariable<'a> {
    Typed(TypeName<'a>),
    Untyped,
    /// The function does not bind it, so it is a field, a global or an import.
    Absent,
}

pub fn of_local<'a>(file: &'a SourceFile, line: usize, value: &'a str) -> LocalVariable<'a> {
    let header = enclosing_header(|number| file.line(number), line);
    // JSDoc gives the types of parameters above the header.
    let is_doc = |number: &usize| file.line(*number).trim_start().starts_with(['*', '/']);
    let documented =
        header.map(|it| (1..it).rev().take(30).take_while(is_doc).last().unwrap_or(it));
    let mut is_parameter = false;
    for number in (documented.unwrap_or(line.saturating_sub(MAX_LINES_UP))..=line).rev() {
        let text = file.line(number);
        let is_prose = is_comment(text) && !text.contains("@param");
        if !text.contains(value) || is_prose || file.import_at(number).is_some() {
            continue;
        }
        let named = words(text).filter(|(_, word)| *word == value);
        let mentions = named.map(|(start, _)| Mention::at(text, start, start + value.len()));
        for mention in mentions.filter(|mention| mention.qualifier().is_none()) {
            if let Some(found) = declared_type(file, mention) {
                return LocalVariable::Typed(found);
            } else if number < line && is_binding(mention) {
                return LocalVariable::Untyped;
            }
            let is_listed = mention.before.trim().is_empty()
                && [",", ": ", "="].iter().any(|it| mention.after.starts_with(it));
            is_parameter |=
                (Some(number) == header || is_listed) && !mention.after.starts_with('.');
        }
    }
    if is_parameter { LocalVariable::Untyped } else { LocalVariable::Absent }
}

/// The type of the field `value` of `owner`, or of any type in the file, if declarations agree.
pub fn of_field<'a>(
    file: &'a SourceFile,
    value: &'a str,
    owner: Option<&str>,
) -> Option<TypeName<'a>> {
    let mut types = file.mentions(value).take(MAX_MENTIONS).filter_map(|(line, mention)| {
        let container = file.container_at(line, mention)?;
        let prefix = mention.before.trim();
        let is_member = indent(file.line(line)) == container.member_indent
            && !prefix.replace("pub(", "").contains('(');
        let is_set_on_self = matches!(prefix, "self." | "this." | "@" | "$this->");
        let is_property = ["private", "readonly"].contains(&last_word(prefix));
        let is_field = is_member || is_set_on_self || is_property;
        if !is_field || owner.is_some_and(|owner| owner != container.name) {
            return None;
        }
        declared_type(file, mention).or_else(|| {
            // `self.config = config` has the type of the parameter.
            let given = mention.after.strip_prefix(" = ")?.trim_end_matches(';');
            if !given.bytes().all(is_word_byte) {
                return None;
            }
            match of_local(file, line - 1, given) {
                LocalVariable::Typed(found) => Some(found),
                LocalVariable::Untyped | LocalVariable::Absent => None,
            }
        })
    });
    let first = types.next()?;
    types.all(|other| other == first).then_some(first)
}

fn is_binding(mention: Mention) -> bool {
    let prefix = mention.before.trim_start().trim_start_matches("} else ");
    let starts = ["let ", "for ", "for(", "if let ", "while let ", "const ", "var "];
    let in_pattern = starts.iter().any(|start| prefix.starts_with(start))
        && !prefix.contains('=')
        && !prefix.contains(" in ");
    in_pattern
        || mention.after.starts_with(" = ")
        || mention.after.contains(":=")
        || mention.before.ends_with(" as ")
        || mention.before.ends_with('|')
        || ["|", " =>", ") =>", " ->"].iter().any(|end| mention.after.starts_with(end))
}

/// Reads `value: Type`, `Type value`, `value *Type` and `value = new Type`.
fn declared_type<'a>(file: &'a SourceFile, mention: Mention<'a>) -> Option<TypeName<'a>> {
    let after = mention.after.trim_start_matches(['?', '!']);
    let written = match family(&file.path) {
        "c" | "cs" | "java" | "php" if !after.starts_with(':') => type_before(mention),
        "go" if after.starts_with([' ', '\t']) && !mention.before.ends_with("range ") => {
            let is_type = |c: char| c.is_alphabetic() || c == '*';
            if after.trim_start().starts_with(is_type) { first_type(after) } else { None }
        }
        "js" if mention.before.contains("@param") => first_type(mention.before.split_once('{')?.1),
        _ => after.strip_prefix(": ").and_then(first_type).filter(is_capitalised),
    };
    written.or_else(|| {
        let after = after.strip_prefix(", err").unwrap_or(after);
        let value = after.strip_prefix(" = ").or_else(|| after.strip_prefix(" := "))?;
        if value.contains(").") || value.contains(")?.") {
            return None;
        }
        constructed_type(value).or_else(|| returned_type(file, value.split_once('(')?.0))
    })
}

/// The type of the `call(…)` in `call(…).name`.
pub fn of_call_before<'a>(file: &'a SourceFile, name: Mention<'a>) -> Option<TypeName<'a>> {
    let call = name.before.trim_end_matches(['.', '?', '-', '>']);
    let mut depth = 0;
    let open = call.rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    })?;
    if call[open..].starts_with('(') { returned_type(file, &call[..open]) } else { None }
}

/// What the function that `callee` ends with returns, if it is this file's own.
fn returned_type<'a>(file: &'a SourceFile, callee: &'a str) -> Option<TypeName<'a>> {
    const MAX_SIGNATURE_LINES: usize = 12;
    let name = last_word(callee);
    let at = Mention { before: &callee[..callee.len() - name.len()], after: "" };
    if name.is_empty() || !matches!(at.qualifier(), None | Some("self" | "Self" | "this")) {
        return None;
    }
    let mentions = file.mentions(name).take(MAX_MENTIONS);
    let definitions = mentions.filter(|(_, at)| at.shape() == MentionShape::Defines);
    let mut types = definitions.map(|(line, at)| {
        let mut signature = (line..line + MAX_SIGNATURE_LINES).map(|it| file.line(it).trim_end());
        let last = signature.find(|it| it.ends_with(['{', ':', ';']))?;
        let found = match family(&file.path) {
            "c" | "cs" | "java" => return type_before(Mention { after: ";", ..at }),
            "go" => {
                last.trim_end_matches([' ', '{', ')']).rsplit_once(") ")?.1.trim_start_matches('(')
            }
            "js" | "php" => last.rsplit_once("): ")?.1,
            _ => last.rsplit_once(") -> ")?.1,
        };
        // Go's `func (p *Pool) Close() {` returns nothing.
        first_type(found).filter(|it| is_capitalised(it) && it.name != name)
    });
    let first = types.next().flatten()?;
    types.all(|other| other == Some(first)).then_some(first)
}

fn is_capitalised(found: &TypeName) -> bool {
    let name = found.name.trim_start_matches('_');
    let is_built_in = ["dict", "list", "set", "str", "string"].contains(&name);
    is_built_in || (name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase))
}

fn type_before(mention: Mention<'_>) -> Option<TypeName<'_>> {
    let is_declarator =
        mention.after.trim_start().chars().next().is_none_or(|c| ";=,):".contains(c));
    // Of a parameter list, only this parameter; a comma may also stand between `<` and `>`.
    let mut depth = 0;
    let start = mention.before.rfind(|letter| {
        depth += i32::from(letter == '>') - i32::from(letter == '<');
        "({;".contains(letter) || (letter == ',' && depth == 0)
    });
    let before = &mention.before[start.map_or(0, |at| at + 1)..];
    let is_typed = is_declarator && Mention { before, after: ";" }.follows_a_type();
    let found = first_type(before).filter(|it| is_typed && !matches!(it.name, "auto" | "var"))?;
    (!before.contains('[')).then_some(found)
}

/// The type that a text begins with, seen through references and smart pointers.
fn first_type(text: &str) -> Option<TypeName<'_>> {
    let mut module = None;
    for (start, word) in words(text) {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        let is_transparent = |word: &str| {
            TRANSPARENT.contains(word) || (word.ends_with("Result") && after.starts_with('<'))
        };
        let is_path = after.starts_with('.') || after.starts_with("::");
        if before.trim_start_matches([' ', '&', '*']).starts_with(['[', '(', '{', '|']) {
            return None;
        } else if is_transparent(word) || before.ends_with('@') || before.ends_with("&'") {
            module = None;
        } else if is_path && !word.starts_with(char::is_uppercase) {
            module = Some(word);
        } else {
            return Some(TypeName {
                module,
                name: if after.starts_with("[]") { "list" } else { word },
            });
        }
    }
    None
}

/// The `Pool` of `new Pool(`, `Pool::new(`, `&Pool{` or `NewPool(`.
fn constructed_type(value: &str) -> Option<TypeName<'_>> {
    let found = first_type(value).filter(is_capitalised)?;
    let (before, after) = value.split_once(found.name)?;
    let makers = ["(", "{", " {", "<", "::new(", "::default(", "::with_", ".new"];
    let is_made = makers.iter().any(|maker| after.starts_with(maker));
    // In Go, `Open(` is a function like any other.
    let name = found.name.strip_prefix("New").filter(|it| it.starts_with(char::is_uppercase));
    let is_plain = !before.contains(['(', '"']);
    (is_made && is_plain).then(|| TypeName { name: name.unwrap_or(found.name), ..found })
}
