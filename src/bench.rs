//! What the benchmarks need from inside: one request through the product's own provider code, and
//! the fuzz targets.

pub mod fuzz;

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::config::{Config, SettingsSources};
use crate::environment::Environment;
use crate::model::{Client, Request, Role};
use crate::privacy::Outgoing;
use crate::privacy::mask_text;

pub struct Reply {
    pub model: String,
    /// The answer, or why there is none.
    pub answer: Result<Value, String>,
    /// As in a JSON report.
    pub usage: Value,
}

/// Asks the model that `vars` name, with secrets masked. An error means that nothing was sent.
pub fn ask(
    vars: BTreeMap<String, String>,
    system: &str,
    prompt: &str,
    schema: Value,
) -> Result<Reply, Box<dyn Error + Send + Sync>> {
    let env = Environment::with_vars(vars);
    let sources = SettingsSources {
        env: &env,
        repository_file: None,
        checkout_file: None,
        repository_root: None,
        git: &[],
        flags: &[],
    };
    let settings = Config::load(&sources)?.settings;
    let client = Client::connect(&settings, &env)?.ok_or("no model is available")?;
    let model = client.info().model.clone();
    let request = Request {
        schema_name: "review",
        schema: Arc::new(schema),
        role: Role::Generalist,
        system: Outgoing::new(system),
        shared: Outgoing::new(&mask_text(prompt)),
        tail: Outgoing::new("Review this change."),
        prefix_reused: false,
        model: model.clone(),
        importance: 0,
        deadline: Instant::now()
            + Duration::from_secs(settings.timeout.ok_or("no timeout is set")?),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let answer = runtime.block_on(client.ask::<Value>(request));
    runtime.shutdown_background();
    let answer = answer.map(|answer| answer.value).map_err(|failure| failure.message);
    Ok(Reply { model, answer, usage: serde_json::to_value(client.usage())? })
}
