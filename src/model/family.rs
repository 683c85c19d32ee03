//! Whose model a name stands for. Gateways serve every vendor's, under names that they decorate.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelFamily {
    Claude,
    /// With the major and minor version; zero where the name has none.
    Gpt(u32, u32),
    /// With the major version; zero where the name has none.
    Gemini(u32),
    Other,
}

impl ModelFamily {
    pub fn of(model: &str) -> Self {
        let name = model.to_ascii_lowercase();
        let version_after = |prefix: &str| {
            let version = name.split_once(prefix)?.1.split('-').next()?;
            let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
            Some((numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
        };
        let is_claude = |word| matches!(word, "claude" | "sonnet" | "opus" | "haiku");
        if name.split(|c: char| !c.is_ascii_alphabetic()).any(is_claude) {
            return Self::Claude;
        }
        match (version_after("gpt-"), version_after("gemini-")) {
            // Azure's deployments leave out the dot, as in `gpt-41`.
            (Some((both @ 10.., _)), _) => Self::Gpt(both / 10, both % 10),
            (Some((major, minor)), _) => Self::Gpt(major, minor),
            (None, Some((major, _))) => Self::Gemini(major),
            (None, None) => Self::Other,
        }
    }

    /// Older GPT models cache any prefix unasked, and reject the fields.
    pub fn caches_by_breakpoints(self) -> bool {
        matches!(self, Self::Gpt(major, minor) if (major, minor) >= (5, 6))
    }

    /// Whether a prefix is cached only if the request marks its end.
    pub fn needs_cache_mark(self) -> bool {
        self == Self::Claude || self.caches_by_breakpoints()
    }

    pub fn takes_effort(self) -> bool {
        matches!(self, Self::Claude | Self::Gpt(5.., _) | Self::Gemini(0 | 3..))
    }

    /// Errs high. Code runs at 2.5 bytes a token for Claude, and at three to four for others.
    pub fn estimate_tokens(self, bytes: usize) -> u64 {
        let bytes_per_ten_tokens = if self == Self::Claude { 25 } else { 30 };
        (bytes as u64 * 10).div_ceil(bytes_per_ten_tokens)
    }
}

#[cfg(test)]
mod tests {
    use super::ModelFamily::{self, *};

    #[test]
    fn decorated_names_are_recognised() {
        for (name, family) in [
            ("global.anthropic.claude-sonnet-5-6", Claude),
            ("team/Opus", Claude),
            ("octopus-v2", Other),
            ("openai/gpt-6.2-sol", Gpt(6, 2)),
            ("gpt-41", Gpt(4, 1)),
            ("gpt-35-turbo", Gpt(3, 5)),
            ("gpt-oss:20b", Gpt(0, 0)),
            ("models/gemini-2.5-pro", Gemini(2)),
            ("gemini-helium", Gemini(0)),
        ] {
            assert_eq!(ModelFamily::of(name), family, "{name}");
        }
    }

    #[test]
    fn only_models_known_to_take_breakpoints_get_them() {
        let takes = ["gpt-6-luna", "gpt-5.6", "gpt-5.5-mini", "gpt-4o", "gpt-41", "ours"]
            .map(|name| ModelFamily::of(name).caches_by_breakpoints());
        assert_eq!(takes, [true, true, false, false, false, false]);
    }
}
