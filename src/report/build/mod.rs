//! A triage to its report. Every string from the plan, the source or the triage is redacted on its way in.

mod arguments;
mod kept_drift;
mod lists;

use std::cell::LazyCell;
use std::sync::OnceLock;

use serde_json::Value;

use self::arguments::Arguments;
use super::stateful::holds_state;
use super::{
    Action, Attribute, Cause, ChainLink, Diagnostic, Edit, FailedCheck, Fix, IgnoredEdit, Import, Invocation,
    KeptDrift, Location, Move, Output, Protection, Report, Resource, Stack, cause_id, refactor, wording,
};
use crate::classify::{self, Finding, Inputs, JudgedLeaf, Root, Triage};
use crate::config::{self, Config};
use crate::plan::UNKNOWN;
use crate::plan::leaves::{Leaf, Values};
use crate::plan::path::{AttrPath, Mask, Step};
use crate::plan::{self, Plan, ResourceChange};
use crate::redact::{self, Masker, Secrets, marks};
use crate::verdict::Verdict;
use crate::{origin, schema, source, threads};

pub(crate) fn build(name: &str, inputs: Inputs<'_>, triage: Triage) -> Report {
    Groundwork::of(inputs.plan, &triage.findings, inputs.secrets()).build(name, inputs, triage)
}

/// The parts of a report that take nothing out of the findings, and so can be made while the fixes are.
pub(crate) struct Groundwork {
    /// One for each finding.
    addresses: Vec<String>,
    kept_drift: Vec<KeptDrift>,
}

impl Groundwork {
    pub(crate) fn of(plan: &Plan, findings: &[Finding], secrets: &Secrets) -> Self {
        let addresses = threads::map(findings, |finding| secrets.address(&plan[finding.change].address));
        Self { addresses, kept_drift: kept_drift::find(plan, findings, secrets) }
    }

    pub(crate) fn build(self, name: &str, inputs: Inputs<'_>, triage: Triage) -> Report {
        let builder =
            Builder { plan: inputs.plan, config: inputs.config, secrets: inputs.secrets(), arguments: OnceLock::new() };
        let causes = triage.causes.iter().enumerate().map(|(index, cause)| builder.cause(index, cause)).collect();
        Report::new(vec![builder.stack(name, triage, self)], causes)
    }
}

struct Builder<'b> {
    plan: &'b Plan,
    config: &'b Config,
    secrets: &'b Secrets,
    arguments: OnceLock<Arguments<'b>>,
}

impl Builder<'_> {
    fn stack(&self, name: &str, triage: Triage, Groundwork { addresses, kept_drift }: Groundwork) -> Stack {
        let Self { plan, secrets, .. } = self;
        let mut warnings = self.lines(plan.warnings.iter().chain(&triage.warnings));
        if secrets.hides_values(plan) {
            warnings.push(wording::NO_VALUES.to_owned());
        } else if marks::lacks_marks(plan) {
            warnings.push(wording::NO_MARKS.to_owned());
        }
        // A refresh-only plan lists no change at all, not even `no-op`.
        let refreshed = if plan.changes.is_empty() { &plan.drift[..] } else { &[] };
        let moves = plan.changes.iter().chain(refreshed).filter_map(|resource| {
            let from = resource.previous_address.as_deref().filter(|&from| from != resource.address)?;
            Some(Move { from: secrets.address(from), to: secrets.address(&resource.address) })
        });
        let imports = plan.changes.iter().filter_map(|resource| {
            let id = resource.change.importing.as_ref()?["id"].as_str().map(|id| secrets.message(id));
            Some(Import { address: secrets.address(&resource.address), id })
        });
        let failed_checks = plan.failed_checks.iter().map(|check| FailedCheck {
            address: secrets.address(&check.address),
            messages: check.messages.iter().map(|message| secrets.message(message)).collect(),
        });
        let outputs = plan.outputs.iter().filter(|(_, change)| change.action != plan::Action::NoOp);
        let ignored_edits = triage.ignored_edits.iter().map(|(address, path, edit)| IgnoredEdit {
            address: secrets.address(address),
            path: secrets.path(path),
            edit: self.edit(edit),
        });
        let findings = triage.findings.into_iter().zip(addresses);
        let resources =
            threads::map(findings, |(finding, address)| self.resource(&plan[finding.change], address, finding));
        Stack {
            name: name.to_owned(),
            terraform_version: plan.terraform_version.as_deref().map(|version| secrets.prose(version)),
            errored: plan.errored,
            partial: plan.partial,
            from_text: plan.from_text,
            has_base: triage.has_base,
            alerts: self.lines(&triage.alerts),
            warnings,
            ignored_edits: ignored_edits.collect(),
            diagnostics: plan.diagnostics.iter().map(|diagnostic| self.diagnostic(diagnostic)).collect(),
            invocations: plan.invocations.iter().map(|invocation| self.invocation(invocation)).collect(),
            kept_drift,
            refactors: refactor::find(&resources),
            resources,
            outside_changes: refreshed.iter().filter_map(|resource| self.outside_change(resource)).collect(),
            moves: moves.collect(),
            imports: imports.collect(),
            outputs: outputs.map(|(name, change)| self.output(name, change)).collect(),
            failed_checks: failed_checks.collect(),
            ..Stack::default()
        }
    }

    /// The finding's values move into its entry. The address is redacted already.
    fn resource(&self, resource: &ResourceChange, address: String, finding: Finding) -> Resource {
        let (change, action) = (&resource.change, action(&resource.change.action));
        let sides = LazyCell::new(|| [&change.before, &change.after].map(|side| side.parse().unwrap_or_default()));
        let unmarked = self.secrets.unmarked(resource, || &sides);
        let is_whole = matches!(action, Action::Create | Action::Delete | Action::Forget);
        let arguments =
            LazyCell::new(|| self.arguments.get_or_init(|| Arguments::of(self.plan)).set_on(&resource.address));
        let leaves = lists::rejoin(finding.leaves, change)
            .into_iter()
            .filter(|it| !((is_whole || it.verdict.is_none()) && is_trivial(&it.leaf)));
        let attributes = leaves.map(|judged| {
            let Leaf { path, before, after, unknown, .. } = &judged.leaf;
            let paired = redact::is_paired(path, || &sides);
            let is_set = || schema::facts(&resource.resource_type, path).is_some_and(|facts| facts.is_set);
            let unordered = before.is_array() && after.is_array() && is_set();
            let is_unsaid = action == Action::Create && unknown.is_whole() && judged.predicted.is_none();
            let references = is_unsaid.then(|| arguments::references(&arguments[path.root()])).flatten();
            let mut shown = Attribute { unordered, ..self.attribute(judged, &unmarked, paired) };
            shown.expression = shown.expression.or_else(|| Some(self.secrets.prose(&references?)));
            shown
        });
        let attributes: Vec<_> = attributes.collect();
        Resource {
            address,
            deposed: resource.deposed.as_deref().map(|key| self.secrets.prose(key)),
            action,
            create_before_destroy: change.action == plan::Action::Replace { create_first: true },
            reason: wording::reason(resource, &attributes).map(|reason| self.secrets.prose(&reason)),
            verdict: finding.verdict,
            hazards: finding.hazards,
            waived: finding.waived,
            loses_data: action.is_destructive() && holds_state(&resource.resource_type),
            protection: action.is_destructive().then(|| self.protection(resource)).flatten(),
            origin: finding.origin,
            origin_gap: finding.origin_gap.as_deref().map(|gap| self.secrets.prose(gap)),
            edits: finding.edits.iter().map(|edit| self.edit(edit)).collect(),
            new_noise: finding.new_noise,
            routine_replacement: finding.routine_replacement,
            undoes_drift: attributes.iter().any(|it| it.verdict == Some(Verdict::Drift)),
            causes: finding.causes.iter().map(|cause| cause_id(cause.0)).collect(),
            location: location(finding.location.as_ref()),
            notes: self.lines(&finding.notes),
            attributes,
        }
    }

    fn edit(&self, origin::Edit { file, line, what }: &origin::Edit) -> Edit {
        Edit { file: file.clone(), line: *line, what: what.as_deref().map(|what| self.secrets.prose(what)) }
    }

    fn protection(&self, resource: &ResourceChange) -> Option<Protection> {
        Some(match self.config.protection(&resource.address, &resource.resource_type)? {
            config::Protection::Protected => Protection::Protected,
            config::Protection::Exempt => Protection::Exempt,
        })
    }

    /// `unmarked` is what else is secret in the resource.
    fn attribute(&self, judged: JudgedLeaf, unmarked: &Mask, paired: bool) -> Attribute {
        let mut leaf = judged.leaf;
        let marks = leaf.sensitive.union(unmarked.under(&leaf.path));
        let mut masker = Masker::new(self.secrets, &leaf.path, paired);
        let before = masker.old(leaf.before, &marks);
        leaf.unknown.paths().iter().for_each(|path| mark_unknown(&mut leaf.after, &path.0));
        let after = masker.other(leaf.after, &marks);
        // The marks say nothing of where a secret sits in a value of another shape.
        let marks = if marks.is_empty() { marks } else { Mask::whole() };
        // The keys below a secret are as secret as its values.
        let secret_root = unmarked.around(&leaf.path).find(|marked| !marked.0.is_empty());
        Attribute {
            path: self.secrets.path(secret_root.unwrap_or(&leaf.path)),
            verdict: judged.verdict,
            cause: judged.cause.map(|cause| cause_id(cause.0)),
            note: judged.note.as_deref().map(|note| self.secrets.prose(note)),
            forces_replacement: leaf.forces_replacement,
            before,
            after,
            predicted: judged.predicted.map(|value| masker.other(value, &marks)),
            last_applied: judged.last_applied.map(|value| masker.other(value, &marks)),
            origin: judged.origin,
            edits: judged.edits.iter().map(|edit| self.edit(edit)).collect(),
            // The code of a secret can spell some of it out.
            expression: judged
                .expression
                .filter(|code| masker.other(code.as_str().into(), &marks) == *code)
                .map(|code| self.secrets.code(&code)),
            essence: judged.essence.map(|sides| Box::new(sides.map(|side| masker.other(side, &marks)))),
            unordered: false,
        }
    }

    /// `None` where the refresh only turned a null into something empty.
    fn outside_change(&self, resource: &ResourceChange) -> Option<Resource> {
        let leaves = Values::of(&resource.change).map(|values| values.leaves());
        let is_void = leaves.as_ref().is_ok_and(|leaves| leaves.iter().all(is_trivial));
        let drifted = |leaf| JudgedLeaf { leaf, verdict: Some(Verdict::Drift), ..JudgedLeaf::default() };
        let leaves = leaves.into_iter().flatten().filter(|leaf| !is_trivial(leaf)).map(drifted);
        let finding = Finding { verdict: Verdict::Drift, leaves: leaves.collect(), ..Finding::default() };
        (!is_void).then(|| self.resource(resource, self.secrets.address(&resource.address), finding))
    }

    fn diagnostic(&self, plan::Diagnostic { summary, detail, file, line }: &plan::Diagnostic) -> Diagnostic {
        Diagnostic {
            summary: self.secrets.message(summary),
            detail: self.secrets.message(detail),
            file: file.as_deref().map(|file| self.secrets.prose(file)),
            line: *line,
        }
    }

    fn invocation(&self, plan::Invocation { address, trigger, config }: &plan::Invocation) -> Invocation {
        let values = Values::of(config).unwrap_or_default();
        let sides = LazyCell::new(|| [Value::Null, values.after.clone()]);
        let attributes = values.leaves().into_iter().filter(|leaf| !is_trivial(leaf)).map(|leaf| {
            let paired = redact::is_paired(&leaf.path, || &sides);
            let judged = JudgedLeaf { leaf, verdict: Some(Verdict::Real), ..JudgedLeaf::default() };
            self.attribute(judged, &Mask::default(), paired)
        });
        Invocation {
            address: self.secrets.address(address),
            trigger: trigger.as_deref().map(|trigger| self.secrets.address(trigger)),
            attributes: attributes.collect(),
        }
    }

    fn output(&self, name: &str, change: &plan::Change) -> Output {
        let values = Values::of(change).unwrap_or_default();
        let leaf = Leaf {
            path: AttrPath::attribute(name),
            sensitive: self.secrets.of_output(self.plan, name, change),
            ..values.leaf(&AttrPath::default())
        };
        let unknown = !leaf.unknown.is_empty();
        let shown = self.attribute(JudgedLeaf { leaf, ..JudgedLeaf::default() }, &Mask::default(), false);
        Output {
            name: name.to_owned(),
            action: action(&change.action),
            unknown,
            before: shown.before,
            after: shown.after,
        }
    }

    fn cause(&self, index: usize, cause: &classify::Cause) -> Cause {
        let secrets = self.secrets;
        let chain = cause
            .chain
            .iter()
            .map(|link| ChainLink { label: secrets.prose(&link.label), location: location(link.location.as_ref()) });
        let fixes = cause.fixes.iter().map(|fix| Fix {
            kind: fix.kind,
            safe: fix.safe,
            text: secrets.prose(&fix.text),
            hcl: fix.hcl.as_deref().map(|hcl| secrets.code(hcl)),
            hides: fix.hides.as_deref().map(|hides| secrets.prose(hides)),
            patch: fix.patch.as_deref().map(|patch| secrets.code(patch)),
        });
        let rule = if let Root::Rule { rule, .. } = &cause.root { Some(rule) } else { None };
        Cause {
            id: cause_id(index),
            rule: rule.map(|rule| rule.id.clone()),
            kind: cause.kind,
            survived_applies: cause.survived_applies,
            hazards: rule.iter().flat_map(|rule| &rule.hazards).copied().collect(),
            title: secrets.prose(&cause.title),
            explanation: secrets.prose(&cause.explanation),
            evidence: self.lines(&cause.evidence),
            chain: chain.collect(),
            location: location(cause.location.as_ref()),
            links: self.lines(&cause.links),
            fixes: fixes.collect(),
            trusted: true,
        }
    }

    fn lines<'l>(&self, lines: impl IntoIterator<Item = &'l String>) -> Vec<String> {
        lines.into_iter().map(|line| self.secrets.prose(line)).collect()
    }
}

fn location(location: Option<&source::Location>) -> Option<Location> {
    location.map(|at| Location { file: at.file.clone(), line: at.line })
}

fn action(action: &plan::Action) -> Action {
    match action {
        plan::Action::Create => Action::Create,
        _ if action.is_create_and_forget() => Action::Create,
        plan::Action::Update => Action::Update,
        plan::Action::Replace { .. } => Action::Replace,
        plan::Action::Delete => Action::Delete,
        plan::Action::Forget => Action::Forget,
        plan::Action::NoOp | plan::Action::Read | plan::Action::Other(_) => Action::Unknown,
    }
}

/// Whether it only goes from one kind of nothing to another.
fn is_trivial(leaf: &Leaf) -> bool {
    !leaf.forces_replacement && leaf.is_empty_flip()
}

fn mark_unknown(value: &mut Value, path: &[Step]) {
    match (path.split_first(), value) {
        (None, value) => *value = UNKNOWN.into(),
        (Some((Step::Key(key), rest)), value @ (Value::Null | Value::Object(_))) => mark_unknown(&mut value[key], rest),
        (Some((&Step::Index(at), rest)), Value::Array(items)) => {
            items.resize(items.len().max(at + 1), Value::Null);
            mark_unknown(&mut items[at], rest);
        }
        (Some(_), value @ Value::Null) => *value = UNKNOWN.into(),
        (Some(_), _) => {}
    }
}
