//! Claude at Amazon Bedrock and at Google Vertex AI. Both speak Anthropic's dialect.

use super::anthropic::{self, Messages};
use super::required_key;
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::model::http::{Endpoint, KeyHeader, path_segment};
use crate::model::keys::{self, ApiKey};
use crate::model::provider::Connection;

/// Bedrock serves these models through inference profiles, and every region has the global ones.
const BEDROCK_MODELS: [&str; 2] =
    ["global.anthropic.claude-sonnet-5-6", "global.anthropic.claude-opus-5-6"];

pub fn bedrock(settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = required_key("bedrock", keys::BEDROCK, settings, env)?;
    let url = match &settings.base_url {
        Some(url) => url.clone(),
        None => {
            let region = region(settings, env, &["AWS_REGION", "AWS_DEFAULT_REGION"])?
                .ok_or_else(|| missing("bedrock", "region", "us-east-1"))?;
            format!("https://bedrock-runtime.{region}.amazonaws.com/anthropic")
        }
    };
    let endpoint = Endpoint::new(&url, settings, env)?.with_key(KeyHeader::Bearer, Some(key))?;
    Messages::Bedrock.connection(endpoint, "bedrock", BEDROCK_MODELS)
}

pub fn vertex(settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = ApiKey::find(settings, env, &[]).ok_or_else(|| {
        Error::new("missing_key", "the provider vertex needs a command that prints an access token")
            .hint("run `git config --global review.apiKeyCommand 'gcloud auth print-access-token'`")
    })?;
    let project = settings.project.as_deref().or_else(|| env.var("ANTHROPIC_VERTEX_PROJECT_ID"));
    let project = project.ok_or_else(|| missing("vertex", "project", "PROJECT_ID"))?;
    let region = region(settings, env, &["CLOUD_ML_REGION"])?.unwrap_or("global");
    let url = match region {
        "global" => "https://aiplatform.googleapis.com".to_owned(),
        "us" | "eu" => format!("https://aiplatform.{region}.rep.googleapis.com"),
        _ => format!("https://{region}-aiplatform.googleapis.com"),
    };
    let endpoint = Endpoint::of_vendor(settings, env, "ANTHROPIC_VERTEX_BASE_URL", &url)?
        .with_key(KeyHeader::Bearer, Some(key))?;
    let project = path_segment(project);
    let models = format!("/v1/projects/{project}/locations/{region}/publishers/anthropic/models");
    Messages::Vertex(models).connection(endpoint, "vertex", anthropic::MODELS)
}

/// It becomes part of a host's name, so a stray character could send the key elsewhere.
fn region<'a>(
    settings: &'a Settings,
    env: &'a Environment,
    variables: &[&str],
) -> Result<Option<&'a str>> {
    let in_environment = || variables.iter().find_map(|name| env.var(name));
    let region = settings.region.as_deref().or_else(in_environment);
    match region {
        Some(name) if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') => {
            Err(Error::new("bad_setting", format!("{name:?} is not the name of a region"))
                .hint("set `region` to a name such as us-east-1 or europe-west1"))
        }
        _ => Ok(region),
    }
}

fn missing(provider: &str, setting: &str, example: &str) -> Error {
    Error::new("missing_setting", format!("the provider {provider} needs a {setting}"))
        .hint(format!("run `git config --global review.{setting} {example}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(connect: fn(&Settings, &Environment) -> Result<Connection>, region: &str) -> String {
        let settings = Settings {
            api_key: Some("key".to_owned()),
            project: Some("shop".to_owned()),
            ..Settings::default()
        };
        let env = Environment::new("/", &[("AWS_REGION", region), ("CLOUD_ML_REGION", region)]);
        connect(&settings, &env).map_or_else(|error| error.message, |connection| connection.host)
    }

    #[test]
    fn the_region_chooses_the_host() {
        assert_eq!(host(bedrock, "eu-west-1"), "bedrock-runtime.eu-west-1.amazonaws.com");
        assert_eq!(host(bedrock, ""), "the provider bedrock needs a region");
        assert_eq!(host(vertex, ""), "aiplatform.googleapis.com");
        assert_eq!(host(vertex, "eu"), "aiplatform.eu.rep.googleapis.com");
        assert_eq!(host(vertex, "us-east5"), "us-east5-aiplatform.googleapis.com");
        assert!(host(vertex, "a.example/").ends_with("is not the name of a region"));
    }
}
