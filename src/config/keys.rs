//! The one table of settings, from which they are parsed, shown and documented.

use strum::VariantArray;
use ureq::http::{HeaderName, HeaderValue, Uri};

use super::layers::VARIABLE_PREFIX;
use super::trust::Trust::{self, Always, Inside, Lower, Never, Only};
use super::value::{self, Field, Raw, squashed};
use super::{Settings, SettingsSources};
use crate::finding::Category;

const HIDDEN: &str = "(hidden)";

pub struct Key {
    pub name: &'static str,
    /// One line, with code in backticks.
    pub help: &'static str,
    pub(super) trust: Trust,
    form: Form,
    field: fn(&mut Settings) -> &mut dyn Field,
}

/// What a value is, where its Rust type does not say.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Secret,
    Url,
    Folder,
    Globs,
    Names,
    Commands,
    Table,
    Headers,
}

macro_rules! keys {
    ($($head:ident $(.$tail:ident)?: $form:ident, $trust:expr, $help:literal;)*) => {
        &[$(Key {
            name: concat!(stringify!($head) $(, ".", stringify!($tail))?),
            help: $help,
            trust: $trust,
            form: Form::$form,
            field: |settings| &mut settings.$head$(.$tail)?,
        }),*]
    };
}

pub static KEYS: &[Key] = keys! {
    provider: Plain, Never, "Who gets the code. `auto` tries a vendor's key, Ollama, then `claude` or `codex`.";
    model: Plain, Always, "The standard model, in place of the provider's.";
    top_model: Plain, Always, "The model that validates critical findings and coordinates large reviews.";
    fallback_model: Plain, Always, "The model to turn to when the first keeps failing.";
    models: Table, Always, "A model of its own for a reviewer, by the reviewer's name.";
    base_url: Url, Never, "The address of the provider's server.";
    api_key: Secret, Never, "The provider's key, in place of the vendor's own variable.";
    api_key_command: Secret, Never, "A shell command that prints the provider's key. It runs once for a review.";
    headers: Headers, Never, "More HTTP headers for the provider's server, by name.";
    region: Plain, Never, "The cloud region, for `bedrock` and `vertex`.";
    project: Plain, Never, "The Google Cloud project, for `vertex`.";
    effort: Plain, Always, "How hard models think. Unset: a default for each role and provider.";
    command: Plain, Never, "The shell command of the `command` provider.";
    local_only: Plain, Only(true), "Refuse every model that is not on this machine.";
    jobs: Plain, Always, "Requests at once. Unset: 16, or a local server's slots.";
    combine: Plain, Always, "Ask all reviewers in one request. Unset: on for Ollama and llama.cpp.";
    context_window: Plain, Always, "Tokens that a request may hold, where the server cannot say.";
    max_output_tokens: Plain, Always, "Tokens that one answer may take.";
    input_price: Plain, Never, "US dollars per million input tokens, where the price is not built in.";
    output_price: Plain, Never, "US dollars per million output tokens, where the price is not built in.";
    max_cost: Plain, Lower, "US dollars after which a review sends no new request.";
    timeout: Plain, Always, "Seconds that a review may take. Unset: 600, or 60 with `--quick`.";
    multi_vendor: Plain, Only(false), "Second opinions from `codex` and `gemini`. Unset: on, unless the model is local.";
    base: Plain, Always, "The branch that a topic branch is compared with.";
    exclude: Globs, Always, "Files that no model reads. The lists of all layers add up.";
    max_files: Plain, Always, "A change with more files than this is refused.";
    max_file_bytes: Plain, Always, "A larger text file is reported as failed.";
    fail_on: Plain, Always, "The mildest decision for which `git review` exits with 1.";
    min_confidence: Plain, Always, "A finding below this confidence is only a hunch, which never blocks.";
    bar_level: Plain, Always, "Whose standard decides what is worth raising.";
    categories: Table, Always, "Categories of finding; those set to `false` are muted.";
    reviewers: Names, Always, "The reviewers that run, in place of those that the size of the change calls for.";
    language: Plain, Always, "The language in which models write. Unset: English.";
    packs: Names, Always, "The lists of a stack's known mistakes that reviewers get.";
    tasknotes_path: Folder, Inside, "The Obsidian TaskNotes folder that `--epic` reads.";
    after_review: Commands, Never, "Commands to run after a review. The report ends with their results.";
    hook.fail_on: Plain, Always, "The mildest decision that blocks a push.";
    hook.timeout: Plain, Always, "Seconds that the hook may take for all refs of a push.";
    hook.on_incomplete: Plain, Always, "What the hook does when it could not finish a review.";
    hook.skip_branches: Globs, Always, "Branches whose pushes get the built-in checks alone.";
    hook.reviewers: Names, Always, "The reviewers of a push, in place of `reviewers`.";
    hook.background_delay: Plain, Never, "Seconds without a commit before a background review starts.";
    hook.background_daily_cost: Plain, Lower, "US dollars that background reviews may spend in a day.";
    post.approve: Plain, Only(false), "Let `--post` approve a pull request.";
    cache_max_bytes: Plain, Always, "The size at which the cache drops old entries.";
    rules_enabled: Plain, Always, "Apply personal and team rules.";
    rules_dir: Folder, Inside, "Where personal rules are kept. Unset: under your data folder.";
    tone: Plain, Always, "The tone of draft comments.";
    comment_style: Plain, Always, "How draft comments should read, in your own words.";
    draft_comments: Plain, Always, "Draft a comment for each finding that `walk` opens. Unless you set this, only on other people's work.";
    save_notes: Plain, Always, "Whether `walk` saves notes when it ends.";
    save_dir: Folder, Inside, "Where notes are saved. Unset: beside the rules.";
    include_diff_snippets: Plain, Always, "Keep code in saved notes.";
    redact_secrets: Plain, Only(true), "Redact secrets and URLs in saved notes.";
};

impl Key {
    /// What may be typed, with code in backticks.
    pub fn takes(&self) -> String {
        match self.form {
            Form::Globs => "a list of globs".into(),
            Form::Commands => "a list of shell commands".into(),
            Form::Url => "a URL".into(),
            Form::Headers => "a table of one-line values, such as `{ x-team = \"tools\" }`".into(),
            _ => (self.field)(&mut Settings::default()).takes(),
        }
    }

    /// The value as TOML, without any credential; `None` when it is unset.
    pub fn shown(&self, settings: &Settings) -> Option<String> {
        let value = self.toml(settings)?;
        Some(match self.form {
            Form::Secret => HIDDEN.into(),
            Form::Url => without_credentials(value.trim_matches('"'))
                .map_or_else(|| HIDDEN.into(), |url| format!("\"{url}\"")),
            Form::Headers => {
                let names = settings.headers.keys().map(|name| format!("{name} = {HIDDEN}"));
                format!("{{ {} }}", names.collect::<Vec<_>>().join(", "))
            }
            _ => value,
        })
    }

    pub fn is_same(&self, one: &Settings, other: &Settings) -> bool {
        self.toml(one) == self.toml(other)
    }

    /// The value as TOML, credentials included.
    pub(super) fn toml(&self, settings: &Settings) -> Option<String> {
        (self.field)(&mut settings.clone()).show()
    }

    /// Whether a repository's file may set it: `yes`, `no`, or the condition.
    pub fn in_repository(&self) -> &'static str {
        self.trust.for_manual()
    }

    /// Such as `GIT_REVIEW_HOOK_ON_INCOMPLETE`.
    pub fn variable(&self) -> String {
        format!("{VARIABLE_PREFIX}{}", self.name.replace('.', "_").to_ascii_uppercase())
    }

    /// Such as `review.hook.onIncomplete`.
    pub fn git_name(&self) -> String {
        let mut words = self.name.split('_');
        let first = format!("review.{}", words.next().unwrap_or_default());
        words.fold(first, |name, word| name + &word[..1].to_ascii_uppercase() + &word[1..])
    }

    pub(super) fn is_list(&self) -> bool {
        matches!(self.form, Form::Globs | Form::Names | Form::Commands)
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.form, Form::Table | Form::Headers)
    }

    pub(super) fn is_folder(&self) -> bool {
        self.form == Form::Folder
    }

    /// Whether its value may hold a credential.
    pub(super) fn is_private(&self) -> bool {
        matches!(self.form, Form::Secret | Form::Url | Form::Headers)
    }

    pub(super) fn set(
        &self,
        settings: &mut Settings,
        raw: &Raw,
        sources: &SettingsSources,
    ) -> Option<()> {
        let field = (self.field)(settings);
        match self.form {
            Form::Globs => {
                let checked = |glob: &str| globset::Glob::new(glob).map(|_| Raw::Text(glob.into()));
                let globs = raw.words()?.into_iter().map(checked).collect::<Result<_, _>>();
                field.set(&Raw::List(globs.ok()?))
            }
            Form::Names => field
                .set(&Raw::List(raw.words()?.into_iter().map(|it| Raw::Text(it.into())).collect())),
            Form::Folder if raw.text() != Some("") => {
                field.set(&Raw::Text(absolute(raw.text()?, sources)?))
            }
            Form::Headers if !raw.members()?.iter().all(is_header) => None,
            _ => field.set(raw),
        }
    }
}

/// The key that `name` means however it is spelled, and the member if the key is a table.
pub fn find(name: &str) -> Option<(&'static Key, Option<&str>)> {
    let named = |name: &str| {
        let name = squashed(name);
        KEYS.iter().find(|key| squashed(key.name) == name)
    };
    named(name).map(|key| (key, None)).or_else(|| {
        let (table, member) = name.split_once(['.', '-'])?;
        named(table).filter(|key| key.is_table()).map(|key| (key, Some(member)))
    })
}

/// A name is also compared by its last part, as a key is often put under the wrong heading.
pub fn nearest(name: &str) -> &'static Key {
    let last = |name: &str| squashed(name.rsplit('.').next().unwrap_or(name));
    let likeness = |key: &Key| {
        let whole = strsim::normalized_damerau_levenshtein(&squashed(name), &squashed(key.name));
        whole + strsim::jaro_winkler(&last(name), &last(key.name))
    };
    KEYS.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(&KEYS[0])
}

/// The setting that keeps code from being sent, if `name` looks like an attempt to give it.
/// Such a slip must stop a review, where any other unknown name is a warning.
pub fn intended_safeguard(name: &str) -> Option<&'static Key> {
    let is_near = |word: &str, setting| strsim::damerau_levenshtein(word, setting) <= 2;
    let is_member = find(name).is_some_and(|(_, member)| member.is_some());
    let whole = squashed(name);
    // A table's members have names of their own, such as the header `x-exclude-logs`.
    let mentions = |text| !is_member && whole.contains(text);
    let tails = name.match_indices(['.', '-']).map(|(at, _)| &name[at..]);
    let tails = tails.take(if is_member { 1 } else { usize::MAX });
    let words: Vec<String> = name.split('.').chain(tails).map(squashed).collect();
    let is_local_only = words.iter().any(|word| is_near(word, "localonly"))
        || (mentions("local") && (mentions("only") || whole.ends_with("local")));
    let is_exclude =
        words.iter().any(|word| is_near(word, "exclude") && word != "include") || mentions("exclu");
    let setting = match (is_local_only, is_exclude) {
        (true, _) => "local_only",
        (false, true) => "exclude",
        (false, false) => return None,
    };
    find(setting).map(|(key, _)| key)
}

/// Only categories can be checked here: a repository may add reviewers of any name.
pub fn unknown_member(key: &Key, member: &str) -> Option<String> {
    if key.name != "categories" || value::category(member).is_some() {
        return None;
    }
    let names = Category::VARIANTS.iter().map(Category::to_string);
    let nearest = names.max_by_key(|name| (strsim::jaro_winkler(member, name) * 1000.0) as u32)?;
    Some(format!("`{member}` is not a category; did you mean `{nearest}`?"))
}

/// A relative folder starts at the repository's root, so that it means the same in every subfolder.
fn absolute(folder: &str, sources: &SettingsSources) -> Option<String> {
    let path = match folder.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            sources.env.home()?.join(rest.trim_start_matches('/'))
        }
        _ => sources.repository_root.unwrap_or(sources.env.current_dir()).join(folder),
    };
    path.to_str().map(str::to_owned)
}

fn is_header((name, value): &(&str, Raw)) -> bool {
    HeaderName::try_from(*name).is_ok()
        && value.scalar().is_some_and(|value| HeaderValue::try_from(value).is_ok())
}

/// Hides the user, password and query of a URL, where gateways take their keys.
/// `None` if it cannot be told where those are.
fn without_credentials(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let authority = uri.authority()?.as_str();
    // A `/`, `?` or `#` in a password ends the authority early.
    if url.matches('@').count() > authority.matches('@').count() {
        return None;
    }
    let scheme = uri.scheme().map(|scheme| format!("{scheme}://")).unwrap_or_default();
    let (user, host) = authority.rsplit_once('@').map_or(("", authority), |(_, it)| ("***@", it));
    let query = if uri.query().is_some() { "?***" } else { "" };
    Some(format!("{scheme}{user}{host}{}{query}", uri.path().trim_end_matches('/')))
}
