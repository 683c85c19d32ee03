//! Reviews one case, or takes up the report of an earlier run.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};

use crate::cases::Trial;
use crate::common::Result;
use crate::common::sandbox::Sandbox;
use crate::score::Scored;
use crate::{Options, baseline};

const BURIED_AMONG: usize = 30;
const SUMMED: [&str; 5] = [
    "/bench/seconds",
    "/usage/requests",
    "/usage/input_tokens",
    "/usage/cached_tokens",
    "/usage/output_tokens",
];

pub fn reports_folder(options: &Options) -> PathBuf {
    options.work.join(if options.baseline { "baseline" } else { "reports" })
}

pub fn run<'a>(trial: &'a Trial, options: &Options) -> Result<Scored<'a>> {
    let sandbox = prepare(trial, options)?;
    let file = reports_folder(options).join(format!("{}.json", trial.name()));
    let earlier =
        fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    let setup = setup(options);
    let earlier = earlier.filter(|report| !options.again && report["bench"]["setup"] == setup);
    if let Some(report) = earlier.as_ref().filter(|report| report["complete"] == true) {
        return Scored::new(trial, report.clone(), &sandbox);
    }
    let started = Instant::now();
    let mut report =
        if options.baseline { baseline::review(&sandbox)? } else { review(&sandbox, options)? };
    report["bench"] = json!({
        "setup": setup,
        "seconds": started.elapsed().as_secs_f64(),
        "commits": sandbox.count("main..topic")?,
        "bug": trial.bug.as_ref().map(|bug| &bug.summary),
    });
    // An unfinished attempt filled the cache, so its cost belongs to this one.
    for pointer in SUMMED {
        let before = earlier.as_ref().and_then(|earlier| earlier.pointer(pointer)?.as_f64());
        if let (Some(before), Some(total)) = (before, report.pointer_mut(pointer)) {
            *total = json!(before + total.as_f64().unwrap_or_default());
        }
    }
    fs::create_dir_all(reports_folder(options))?;
    fs::write(file, serde_json::to_string_pretty(&report)?)?;
    Scored::new(trial, report, &sandbox)
}

/// What must be the same for an earlier report to stand.
fn setup(options: &Options) -> Value {
    let model = ["GIT_REVIEW_PROVIDER", "GIT_REVIEW_MODEL", "GIT_REVIEW_TOP_MODEL"];
    json!({"model": model.map(|name| std::env::var(name).ok()), "flags": options.flag})
}

fn prepare(trial: &Trial, options: &Options) -> Result<Sandbox> {
    let root = std::path::absolute(options.work.join("cases").join(trial.name()))?;
    let mut sandbox = Sandbox::open(&root, true)?;
    sandbox.show(&trial.case, &options.clones)?;
    if trial.buried {
        bury(&sandbox)?;
    }
    let passed =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    sandbox.vars.extend(
        passed.filter(|(name, _)| name.starts_with("GIT_REVIEW_") || options.pass.contains(name)),
    );
    sandbox.vars.insert("GIT_REVIEW_TIMEOUT".to_owned(), options.timeout.to_string().into());
    Ok(sandbox)
}

/// Moves `main` back along first parents. With merges, no base may give exactly the wanted count.
fn bury(sandbox: &Sandbox) -> Result<()> {
    let limit = format!("--max-count={BURIED_AMONG}");
    let bases = sandbox.git(&["rev-list", "--first-parent", &limit, "main"])?;
    let mut misses = Vec::new();
    for base in bases.lines() {
        misses.push((sandbox.count(&format!("{base}..topic"))?.abs_diff(BURIED_AMONG), base));
    }
    let (_, base) = misses.iter().min_by_key(|(miss, _)| miss).ok_or("the commit has no parent")?;
    sandbox.git(&["update-ref", "refs/heads/main", base]).map(drop)
}

fn review(sandbox: &Sandbox, options: &Options) -> Result<Value> {
    // The cache stays. Findings of an earlier attempt must not, or they would count as standing.
    let history = sandbox.git_dir.join("git-review/history");
    if history.exists() {
        fs::remove_dir_all(history)?;
    }
    let mut command = sandbox.command(std::path::absolute(&options.binary)?);
    let output = command.args(["main..topic", "--format", "json"]).args(&options.flag).output();
    let output =
        output.map_err(|error| format!("cannot run {}: {error}", options.binary.display()))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    match serde_json::from_slice::<Value>(&output.stdout) {
        Ok(report) if report["error"].is_null() => Ok(report),
        _ => Err(format!("no review in {}: {}", sandbox.dir.display(), stderr.trim()).into()),
    }
}
