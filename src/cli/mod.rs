//! The command line: arguments in, text and an exit status out.

mod args;
mod compare;
mod fix;

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result, ensure};
use clap::Parser;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use args::{Cli, Command, Format, ReportArgs};

use crate::baseline::Baseline;
use crate::config::Config;
use crate::files;
use crate::report::markdown::{self, COMMENT_LIMIT, Presentation};
use crate::report::{self, gate};
use crate::run;

const GATE_FAILED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;

/// Runs the `plan-triage` command with this process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging();
    match dispatch(cli) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(GATE_FAILED),
        Err(error) => {
            remark("error", &format!("{error:#}"));
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}

fn start_logging() {
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).with_env_var("PLAN_TRIAGE_LOG");
    tracing_subscriber::fmt()
        .with_env_filter(filter.from_env_lossy())
        .with_writer(io::stderr)
        .log_internal_errors(false)
        .with_ansi(AutoStream::choice(&io::stderr()) != ColorChoice::Never)
        .with_target(false)
        .without_time()
        .init();
}

/// Whether the gate passed. A command with no gate passes.
fn dispatch(Cli { config, schema, command }: Cli) -> Result<bool> {
    schema.as_deref().map(crate::schema::load).transpose()?;
    let load_config = || Config::load(config.as_deref());
    match command {
        Command::Report(args) => return report(args, &load_config()?),
        Command::Compare(args) => return compare::run(args, &load_config()?),
        Command::Github => return crate::github::main(config.as_deref()),
        Command::Fix(args) => fix::run(args, &load_config()?)?,
        Command::Why { plan, address, evidence } => {
            let config = load_config()?;
            let answer = evidence.with_request(vec![plan], None, |request| run::why(&request, &config, &address))?;
            write_out(anstream::stdout().lock(), &answer)?;
        }
        Command::Record { plan, applied } => print(&record(&plan, applied.as_deref(), &load_config()?)?)?,
        Command::Explain { ref new, .. } if let [plan, address] = &new[..] => {
            let config = load_config()?;
            let draft = |request: run::Request<'_>| run::draft_rule(&request, &config, address);
            print(&args::EvidenceArgs::default().with_request(vec![plan.clone()], None, draft)?)?;
        }
        Command::Explain { check: Some(folder), .. } => print(&crate::run::examples::check_folder(&folder)?)?,
        Command::Explain { rule, .. } => print(&crate::knowledge::explain_command(rule.as_deref(), &load_config()?)?)?,
    }
    Ok(true)
}

fn report(args: ReportArgs, config: &Config) -> Result<bool> {
    ensure!(args.name.is_none() || args.plans.len() == 1, "--name goes with a single plan only");
    let template = args.template.as_deref().map(files::read_text).transpose()?;
    let implied = if template.is_some() || args.title.is_some() { Format::Markdown } else { Format::Text };
    let format = args.format.unwrap_or(implied);
    let expected = Some(args.expect).filter(|names| !names.is_empty());
    let outcome = args.evidence.with_request(args.plans, args.name, |request| {
        run::report(
            &run::Request {
                expected,
                log: args.log,
                fingerprints: matches!(format, Format::Json),
                no_values: args.no_values,
                is_for_markdown: matches!(format, Format::Markdown),
                ..request
            },
            config,
        )
    })?;
    // The process ends next, which frees a large report much faster.
    let mut report = ManuallyDrop::new(outcome.report);
    if args.no_values {
        report.drop_values();
    }
    let gate = gate::evaluate(&report, &args.fail_on);
    match format {
        Format::Text => write_out(anstream::stdout().lock(), &report::terminal::render(&report))?,
        Format::Json => print(&report::to_json(&report))?,
        Format::Markdown => {
            let presentation =
                Presentation { title: args.title, template, gate: Some(gate.clone()), ..Presentation::default() };
            print(&markdown::render(&report, &presentation, Some(COMMENT_LIMIT))?)?;
        }
    }
    if !gate.passed {
        remark("gate failed", &gate.reasons.join("; "));
    }
    Ok(gate.passed)
}

fn record(plan: &str, applied: Option<&str>, config: &Config) -> Result<String> {
    let (plan, applied) = (run::only_plan(plan)?, applied.map(run::only_plan).transpose()?);
    Baseline::record(&plan, applied.as_ref(), config)
}

/// Prints byte for byte, as a patch needs.
fn print(text: &str) -> Result<()> {
    write_out(io::stdout().lock(), text)
}

/// Ends the last line. A reader that stops early, such as `head`, is no error and leaves the exit status to the gate.
fn write_out(mut out: impl Write, text: &str) -> Result<()> {
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    match write!(out, "{text}{ending}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn remark(heading: &str, text: &str) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    // With standard error closed too, there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{heading}:{style:#} {}", anstream::adapter::strip_str(text));
}
