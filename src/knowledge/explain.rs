//! `plan-triage explain`.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use anyhow::bail;
use serde::Serialize;

use super::{Knowledge, Rule};
use crate::config::Config;
use crate::plan::pattern::glob;

/// Shows one rule; or lists the rules, all or those for a glob or resource type.
pub(crate) fn explain_command(rule: Option<&str>, config: &Config) -> anyhow::Result<String> {
    let knowledge = Knowledge::load(config)?;
    let wanted = rule.unwrap_or("*");
    if let Some(entry) = knowledge.entries().iter().find(|entry| entry.id == wanted) {
        return Ok(describe(&*entry.with_examples()?)?);
    }
    let mut rules: Vec<_> = knowledge.rules_for(wanted).iter().map(|typed| typed.rule.clone()).collect();
    if rules.is_empty() {
        let named = knowledge.entries().iter().filter(|entry| glob(wanted, &entry.id) || entry.id.contains(wanted));
        rules = named.map(|entry| entry.rule().cloned()).collect::<anyhow::Result<_>>()?;
    }
    if rules.is_empty() {
        bail!("no rule has `{wanted}` in its id or as its resource type; `plan-triage explain` lists them all");
    }
    rules.sort_by(|a, b| a.id.cmp(&b.id));
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    Ok(rules.iter().map(|rule| format!("{:width$}  {}\n", rule.id, rule.title)).collect())
}

/// The name that rule files give to a hazard or a kind of fix.
pub(super) fn name(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default().replace('"', "")
}

pub(super) fn joined(items: impl Iterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.map(|item| item.to_string()).collect::<BTreeSet<_>>()).join(", ")
}

fn describe(rule: &Rule) -> Result<String, fmt::Error> {
    let mut text = format!("{}: {}\n\n{}\n\n", rule.id, rule.title, rule.explanation.trim());
    let facts = [
        ("Types", joined(rule.type_globs().chain(rule.types.iter()))),
        ("Strength", joined(rule.matchers.iter().map(super::matcher::Matcher::strength))),
        ("Hazards", joined(rule.hazards.iter().map(name))),
        ("Affects", rule.affects.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ")),
        ("Fixed in", joined(rule.fixed_in.iter())),
    ];
    for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        writeln!(text, "{:10}{fact}", format!("{label}:"))?;
    }
    for (fix, number) in rule.fixes.iter().zip(1..) {
        writeln!(text, "\nFix {number} ({}): {}", name(fix.kind), fix.text.trim())?;
        fix.hides.iter().try_for_each(|hides| writeln!(text, "  It hides: {}", hides.trim()))?;
    }
    for about in rule.lookalikes.iter().filter_map(|lookalike| lookalike.about.as_ref()) {
        writeln!(text, "\nLooks alike, but is real: {about}")?;
    }
    if !rule.links.is_empty() {
        writeln!(text, "\nSources:\n  {}", rule.links.join("\n  "))?;
    }
    Ok(text)
}
