//! Tests of the built program, in one binary so that it is linked once.
#![expect(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod servers;
mod support;

mod benchmarks;
mod checks;
mod completions;
mod context;
mod conventions;
mod convergence;
mod dismiss;
mod doctor;
mod durability;
mod faults;
mod findings;
mod formats;
mod github;
mod gitlab;
mod hook;
mod hook_managers;
mod install;
mod manual;
mod memory;
mod modes;
mod patches;
mod perforce;
mod plans;
mod providers_hosted;
mod providers_local;
mod providers_programs;
mod providers_rig;
mod push;
mod push_secrets;
mod push_verdict;
mod rules;
mod scope;
mod settings;
mod tls;
mod triage;
mod usage;
mod walk;
