//! The one-line entries: what a plan does besides changing resources.

use serde_json::Value;

use super::gather;
use crate::report::phrase::Phrase;
use crate::report::{Action, IgnoredEdit, Invocation, KeptDrift, Move, Output, Report, Stack, addresses, diff, escape};

const MOST_KEPT_DRIFT: usize = 8;

/// Each line once, and after it the stacks that have it, if they are to be `named`.
pub(super) fn over_stacks(report: &Report, named: bool, lines: fn(&Stack) -> Vec<Phrase>) -> Vec<Phrase> {
    if !named {
        return report.plans.iter().flat_map(lines).collect();
    }
    let said =
        report.plans.iter().flat_map(|plan| lines(plan).into_iter().map(move |line| (line.clone(), (line, plan))));
    let phrases = gather(said).into_iter().map(|said| {
        let stacks = Phrase::list(said.iter().map(|(_, plan)| Phrase::default().code(plan.label())), 5);
        said[0].0.clone().words(" (in ").then(&stacks).words(")")
    });
    phrases.collect()
}

pub(super) fn invocations(plan: &Stack) -> Vec<Phrase> {
    let lines = plan.invocations.iter().map(|Invocation { address, trigger, attributes }| {
        let run = trigger
            .iter()
            .fold(Phrase::of("Run ").code(address), |run, trigger| run.words(" on the change of ").code(trigger));
        let arguments =
            attributes.iter().map(|it| Phrase::default().code(format!("{} = {}", it.path, shown(&it.after))));
        if attributes.is_empty() { run } else { run.words(", with ").then(&Phrase::list(arguments, 12)) }
    });
    lines.collect()
}

pub(super) fn ignored_edits(plan: &Stack) -> Vec<Phrase> {
    let lines = gather(plan.ignored_edits.iter().map(|it| ((&it.edit, &it.path), it))).into_iter().map(|alike| {
        let IgnoredEdit { path, edit, .. } = alike[0];
        let addresses = Phrase::list(alike.iter().map(|it| Phrase::default().code(&it.address)), 3);
        Phrase::of("The edit at ")
            .code(edit.to_string())
            .prose(" has no effect, since `ignore_changes` hides ")
            .code(path)
            .words(" of ")
            .then(&addresses)
    });
    lines.collect()
}

pub(super) fn kept_drift(plan: &Stack) -> Vec<Phrase> {
    let alike = gather(plan.kept_drift.iter().map(|it| (&it.attributes, it)));
    let line = |alike: &Vec<&KeptDrift>| {
        let attributes = Phrase::list(alike[0].attributes.iter().map(|name| Phrase::default().code(name)), 4);
        attributes.words(" of ").then(&Phrase::list(alike.iter().map(|it| Phrase::default().code(&it.address)), 3))
    };
    let more: usize = alike.iter().skip(MOST_KEPT_DRIFT).map(Vec::len).sum();
    let more = (more > 0).then(|| Phrase::of(&format!("and {more} more, which the JSON report lists")));
    alike.iter().take(MOST_KEPT_DRIFT).map(line).chain(more).collect()
}

pub(super) fn rest(plan: &Stack) -> Vec<Phrase> {
    let checks = plan.failed_checks.iter().map(|check| {
        let failed = Phrase::of("Check failed: ").code(&check.address);
        check.messages.iter().take(5).fold(failed, |phrase, message| phrase.words(" — ").words(message))
    });
    let imports = plan.imports.iter().map(|import| {
        let phrase = Phrase::of("Import ").code(&import.address);
        import.id.iter().fold(phrase, |phrase, id| phrase.words(" from ").code(id))
    });
    checks.chain(moves(&plan.moves)).chain(imports).chain(plan.outputs.iter().map(output)).collect()
}

/// Resources that move with their module share a line.
fn moves(moves: &[Move]) -> impl Iterator<Item = Phrase> {
    let keyed = moves.iter().enumerate().map(|(at, it)| (moved_module(it).ok_or(at), it));
    gather(keyed).into_iter().map(|alike| match moved_module(alike[0]).filter(|_| alike.len() > 1) {
        Some((from, to)) => {
            Phrase::of("Move ").code(from).words(" to ").code(to).words(&format!(": {} resources", alike.len()))
        }
        None => Phrase::of("Move ").code(&alike[0].from).words(" to ").code(&alike[0].to),
    })
}

/// The outermost modules below which the two addresses are the same.
fn moved_module(Move { from, to }: &Move) -> Option<(&str, &str)> {
    addresses::modules(from).find_map(|old| {
        let new = to.strip_suffix(&from[old.len()..])?;
        addresses::modules(to).any(|module| module == new).then_some((old, new))
    })
}

fn shown(value: &Value) -> String {
    diff::inline(value).unwrap_or_else(|| escape::clip(&value.to_string(), 200).into())
}

fn output(output: &Output) -> Phrase {
    let named = Phrase::of("Output ").code(&output.name);
    match output.action {
        Action::Delete => named.words(" is removed"),
        Action::Create if output.after.is_null() => named.words(" is added"),
        Action::Create => named.words(" is added: ").code(shown(&output.after)),
        _ if shown(&output.before) == shown(&output.after) => named.words(" changes"),
        _ => named.words(" changes from ").code(shown(&output.before)).words(" to ").code(shown(&output.after)),
    }
}
