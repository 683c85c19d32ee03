//! The forms in which vendors issue their tokens.

pub struct Shape {
    pub name: &'static str,
    /// Fixed text, one of which is in every token. Nothing else is searched for.
    pub keywords: &'static [&'static str],
    /// A pattern for what follows the keyword.
    pub rest: &'static str,
    pub role: KeywordRole,
}

/// What the keyword is to the token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeywordRole {
    /// It starts the token.
    Prefix,
    /// It follows at least so many of the token's letters and digits.
    Infix(usize),
    /// It comes before the token, which is the pattern's first group.
    Label,
    /// As `Prefix` or `Label`, for tokens that are often public or expired: masked, not reported.
    Hint,
}

macro_rules! shapes {
    ($($name:literal: $role:expr, $keywords:expr, $rest:literal;)*) => {
        &[$(Shape { name: $name, keywords: &$keywords, rest: $rest, role: $role }),*]
    };
}

use KeywordRole::{Hint, Infix, Label, Prefix};

pub const SHAPES: &[Shape] = shapes! {
    // Code hosts, pipelines and package registries.
    "GitHub token": Prefix, ["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"[[:alnum:]]{36,}";
    "GitHub token": Prefix, ["ghs_"], r"[[:alnum:]]+_[\w-]{16,}\.[\w-]{16,}\.[\w-]{16,}";
    "GitHub token": Prefix, ["github_pat_"], r"\w{70,}";
    "GitLab token": Prefix, ["glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glagent-"], r"[\w-]{20,}(?:\.\w+\.\w+)?";
    "Atlassian token": Prefix, ["ATATT3", "ATCTT3"], r"[\w=-]{100,}";
    "Sourcegraph token": Prefix, ["sgp_"], r"(?:[[:alnum:]]+_)?[[:xdigit:]]{40}";
    "CircleCI token": Prefix, ["CCIPAT_", "CCIPRJ_"], r"[[:alnum:]]{20,}_[[:xdigit:]]{40}";
    "Buildkite token": Prefix, ["bkua_"], r"[[:alnum:]]{40,}";
    "SonarQube token": Prefix, ["squ_", "sqp_", "sqa_"], r"[[:xdigit:]]{40}";
    "npm token": Prefix, ["npm_"], r"[[:alnum:]]{36}";
    "PyPI token": Prefix, ["pypi-AgE"], r"[\w-]{50,}";
    "RubyGems key": Prefix, ["rubygems_"], r"[[:xdigit:]]{48}";
    "NuGet key": Prefix, ["oy2"], r"[a-z0-9]{43}";
    "Clojars token": Prefix, ["CLOJARS_"], r"[[:xdigit:]]{60}";
    "Docker token": Prefix, ["dckr_pat_", "dckr_oat_"], r"[\w-]{27,}";
    "JFrog key": Prefix, ["AKCp"], r"[[:alnum:]]{69}";

    // Clouds, hosting and databases.
    "AWS access key": Prefix, ["AKIA", "ASIA"], r"[A-Z0-9]{16}";
    "AWS secret key": Label, ["secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey"], r#"["']?[ \t]*[=:][ \t]*["']?([[:alnum:]+/]{40})"#;
    "Google API key": Prefix, ["AIza"], r"[\w-]{35}";
    "Google client secret": Prefix, ["GOCSPX-"], r"[\w-]{28}";
    "Google access token": Prefix, ["ya29."], r"(?:\w\.)?[\w-]{60,}";
    "Azure storage key": Label, ["AccountKey="], r"([[:alnum:]+/]{86}==)";
    "Azure client secret": Infix(3), ["7Q~", "8Q~"], r"[\w~.-]{31,34}";
    "Alibaba Cloud key": Prefix, ["LTAI"], r"[[:alnum:]]{20}";
    "DigitalOcean token": Prefix, ["dop_v1_", "doo_v1_", "dor_v1_"], r"[[:xdigit:]]{64}";
    "Heroku key": Prefix, ["HRKU-"], r"[\w-]{36,}";
    "Netlify token": Prefix, ["nfp_"], r"[[:alnum:]]{36}";
    "Fly token": Prefix, ["fm2_"], r"[[:alnum:]+/]{100,}=*";
    "Tailscale key": Prefix, ["tskey-"], r"[a-z]+-[[:alnum:]]{8,}-[[:alnum:]]{20,}";
    "Terraform token": Infix(14), [".atlasv1."], r"[\w=-]{60,}";
    "Pulumi token": Prefix, ["pul-"], r"[[:xdigit:]]{40}";
    "Databricks token": Prefix, ["dapi"], r"[0-9a-f]{32}(?:-\d)?";
    "PlanetScale token": Prefix, ["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], r"[\w-]{32,}";
    "Supabase token": Prefix, ["sbp_"], r"[[:xdigit:]]{40}";
    "Supabase key": Prefix, ["sb_secret_"], r"[\w-]{31,}";

    // Secret stores.
    "Vault token": Prefix, ["hvs.", "hvb."], r"(?:[\w-]{80,}|[[:alnum:]]{24})";
    "Doppler token": Prefix, ["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], r"(?:[\w-]+\.)?[[:alnum:]]{40,}";
    "1Password token": Prefix, ["ops_eyJ"], r"[\w+/-]{100,}=*";
    "age secret key": Prefix, ["AGE-SECRET-KEY-1"], r"[A-Z0-9]{58}";

    // Models.
    "Anthropic key": Prefix, ["sk-ant-"], r"[\w-]{40,}";
    "OpenAI key": Prefix, ["sk-proj-", "sk-svcacct-", "sk-admin-"], r"[\w-]{40,}";
    "OpenAI key": Prefix, ["sk-"], r"[[:alnum:]]{48}";
    "DeepSeek key": Prefix, ["sk-"], r"[0-9a-f]{32}";
    "OpenRouter key": Prefix, ["sk-or-v1-"], r"[[:xdigit:]]{64}";
    "Hugging Face token": Prefix, ["hf_"], r"[[:alnum:]]{34}";
    "Groq key": Prefix, ["gsk_"], r"[[:alnum:]]{52}";
    "xAI key": Prefix, ["xai-"], r"[[:alnum:]]{80}";
    "Perplexity key": Prefix, ["pplx-"], r"[[:alnum:]]{48}";
    "Replicate token": Prefix, ["r8_"], r"[[:alnum:]]{37}";
    "NVIDIA key": Prefix, ["nvapi-"], r"[\w-]{60,}";
    "Pinecone key": Prefix, ["pcsk_"], r"\w{60,}";
    "LangSmith key": Prefix, ["lsv2_pt_", "lsv2_sk_"], r"[[:xdigit:]]{32}_[[:xdigit:]]{10}";

    // Payments and shops.
    "Stripe key": Prefix, ["sk_live_", "rk_live_"], r"[[:alnum:]]{24,}";
    "Stripe webhook secret": Prefix, ["whsec_"], r"[[:alnum:]+/]{32,}=*";
    "Square token": Prefix, ["sq0atp-", "sq0csp-"], r"[\w-]{22,}";
    "Braintree token": Prefix, ["access_token$production$"], r"[a-z0-9]{16}\$[[:xdigit:]]{32}";
    "Shopify token": Prefix, ["shpat_", "shpca_", "shppa_", "shpss_"], r"[[:xdigit:]]{32}";

    // Messages and mail.
    "Slack token": Prefix, ["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], r"\d+-[[:alnum:]-]{20,}";
    "Slack webhook": Label, ["hooks.slack.com/services/"], r"T\w+/B\w+/([[:alnum:]]{24})";
    "Discord webhook": Label, ["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], r"\d+/([\w-]{60,})";
    "Telegram bot token": Infix(8), [":AA"], r"[\w-]{33}";
    "Twilio key": Prefix, ["SK"], r"[0-9a-f]{32}";
    "SendGrid key": Prefix, ["SG."], r"[\w-]{22}\.[\w-]{43}";
    "Brevo key": Prefix, ["xkeysib-"], r"[[:xdigit:]]{64}-[[:alnum:]]{16}";

    // Monitoring and team tools.
    "Grafana token": Prefix, ["glsa_"], r"[[:alnum:]]{32}_[[:xdigit:]]{8}";
    "Grafana token": Prefix, ["glc_eyJ"], r"[[:alnum:]+/]{32,}=*";
    "Sentry token": Prefix, ["sntrys_", "sntryu_"], r"[\w+/=]{64,}";
    "New Relic key": Prefix, ["NRAK-"], r"[A-Z0-9]{27}";
    "Dynatrace token": Prefix, ["dt0c01."], r"[A-Z0-9]{24}\.[A-Z0-9]{64}";
    "Postman key": Prefix, ["PMAK-"], r"[[:xdigit:]]{24}-[[:xdigit:]]{34}";
    "Linear key": Prefix, ["lin_api_"], r"[[:alnum:]]{40}";
    "Notion token": Prefix, ["ntn_"], r"[[:alnum:]]{46}";
    "Figma token": Prefix, ["figd_"], r"[\w-]{40,}";
    "HubSpot token": Prefix, ["pat-na1-", "pat-eu1-"], r"[[:xdigit:]-]{36}";
    "Mapbox token": Prefix, ["sk.eyJ"], r"[\w-]{20,}\.[\w-]{20,}";

    // The headers of PKCS #8, RSA, EC and OpenSSH keys in base64, as Kubernetes stores them.
    "private key": Prefix, ["LS0tLS1CRUdJTiBQUklWQVRF", "LS0tLS1CRUdJTiBSU0EgUFJJ", "LS0tLS1CRUdJTiBFQyBQUklW", "LS0tLS1CRUdJTiBPUEVOU1NI"], r"[[:alnum:]+/]{100,}=*";

    "Stripe test key": Hint, ["sk_test_", "rk_test_"], r"[[:alnum:]]{24,}";
    "web token": Hint, ["eyJ"], r"[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}";
    "bearer token": Hint, ["Bearer "], r"([\w.~+/-]{20,}=*)";
    "basic credentials": Hint, [": Basic ", "\"Basic ", "'Basic "], r"([[:alnum:]+/]{16,}=*)";
};
