//! Tells the perpetual diffs in a Terraform plan from the real changes.
//!
//! The supported interfaces are the command line, the Action and the JSON report.

mod baseline;
mod classify;
mod cli;
mod config;
mod equivalence;
mod files;
mod fix;
mod github;
mod json;
mod knowledge;
mod origin;
mod plan;
mod redact;
mod report;
mod run;
mod schema;
mod snapshot;
mod source;
mod threads;
mod verdict;

pub use cli::main;
