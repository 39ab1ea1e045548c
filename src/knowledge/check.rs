//! Tests rules against their own examples and against every look-alike.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::ensure;

use super::catalogue::Entry;
use super::example::{Example, Trial};
use super::explain::{joined, name};
use super::lint::lint;
use super::mutants::mutants;
use super::{Knowledge, Rule, Strength};
use crate::config::{Config, rule_files};
use crate::files::Overlay;
use crate::plan::path::AttrPath;
use crate::verdict::Verdict;

/// What the classifier makes of an example.
pub(crate) struct Judgement {
    pub(crate) verdict: Verdict,
    /// The ids of the rules among its causes.
    pub(crate) rules: BTreeSet<String>,
    /// The leaves that are not noise.
    pub(crate) real: Vec<AttrPath>,
}

pub(crate) type Classify = fn(&Knowledge, &Trial<'_>) -> Result<Judgement, String>;

pub(crate) struct Checker<'k> {
    knowledge: &'k Knowledge,
    classify: Classify,
    pub(crate) faults: Vec<String>,
    /// What is allowed, but worth a second look.
    pub(crate) notes: Vec<String>,
}

/// Checks the rules under `folder` among the built-in ones, and fails with every fault.
pub(crate) fn check_folder(folder: &Path, classify: Classify) -> anyhow::Result<String> {
    // Without the team's config, whose folders may hold the very faults that are to be listed.
    let mut knowledge = Knowledge::load(&Config::default())?;
    let files = rule_files(&Overlay::default(), folder)?;
    ensure!(!files.is_empty(), "{} holds no rule files (*.toml)", folder.display());
    let (mut ids, mut faults) = (BTreeSet::new(), Vec::new());
    for file in &files {
        match Entry::read(file) {
            Ok(entry) if ids.insert(entry.id.to_string()) => knowledge.insert(entry),
            Ok(entry) => faults.push(format!("{}: another file has the id {}", file.path.display(), entry.id)),
            Err(error) => faults.push(format!("{error:#}")),
        }
    }
    let mut checker = Checker { faults, ..Checker::new(&knowledge, classify) };
    checker.check(|id| ids.contains(id))?;
    let Checker { faults, notes, .. } = checker;
    let mut report = notes.iter().fold(String::new(), |report, note| report + "note: " + note + "\n");
    ensure!(faults.is_empty(), "the rules under {} have faults:\n{report}{}", folder.display(), faults.join("\n"));
    writeln!(report, "Rules checked: {}. Every example matches, and no look-alike is proven.", files.len())?;
    Ok(report)
}

impl Judgement {
    /// What a team's rule proves is `accepted`, and counts as `perpetual` here.
    fn is_proven(&self) -> bool {
        self.verdict <= Verdict::Accepted
    }

    fn require(&self, wanted: Verdict) -> Result<(), String> {
        if self.verdict.max(Verdict::Accepted) == wanted.max(Verdict::Accepted) {
            return Ok(());
        }
        Err(format!("its verdict is `{}`, not `{}`", name(self.verdict), name(wanted)))
    }
}

impl<'k> Checker<'k> {
    pub(crate) fn new(knowledge: &'k Knowledge, classify: Classify) -> Self {
        Self { knowledge, classify, faults: Vec::new(), notes: Vec::new() }
    }

    /// Reports what involves a selected rule.
    pub(crate) fn check(&mut self, is_selected: impl Fn(&str) -> bool) -> anyhow::Result<()> {
        for entry in self.knowledge.entries() {
            let rule = &entry.with_examples()?;
            let mut faults = Vec::new();
            if is_selected(&rule.id) {
                faults.extend(lint(rule));
                for (example, number) in rule.examples.iter().zip(1..) {
                    let label = format!("example {number}");
                    faults.extend(self.example(rule, example, &label).err().map(|fault| format!("{label}: {fault}")));
                }
            }
            for (lookalike, number) in rule.lookalikes.iter().zip(1..) {
                let label = format!("look-alike {number}");
                let fault = self.lookalike(rule, lookalike, &label, &is_selected).err();
                faults.extend(fault.map(|fault| format!("{label} {fault}")));
            }
            self.faults.extend(faults.iter().map(|fault| format!("{}: {fault}", rule.id)));
        }
        Ok(())
    }

    fn example(&mut self, rule: &Arc<Rule>, example: &Example, label: &str) -> Result<(), String> {
        let trial = example.trial(rule)?;
        let judgement = (self.classify)(self.knowledge, &trial)?;
        if example.has_evidence() {
            judgement.require(example.verdict.unwrap_or(Verdict::Perpetual))?;
            if judgement.verdict.is_noise() && !judgement.rules.contains(&rule.id) {
                return Err("the rule is not its cause".to_owned());
            }
        } else {
            let implied = match self.own_strength(rule, example, &trial, &judgement)? {
                Strength::Proven if !example.from_text => Verdict::Perpetual,
                Strength::Proven | Strength::Suspected => Verdict::Suspected,
                // Spelling alone can make a hint a suspicion.
                Strength::Hint => judgement.verdict.max(Verdict::Suspected),
            };
            judgement.require(example.verdict.unwrap_or(implied))?;
        }
        if judgement.is_proven() {
            let survivors = self.surviving_edits(example, &trial)?;
            if !survivors.is_empty() {
                let advice = "list what has no effect under `free`";
                self.notes.push(format!("{}: {label} stays proven with an edit to {survivors}; {advice}", rule.id));
            }
        }
        Ok(())
    }

    /// How strongly the rule itself matches the example, in which some rule must match all that is not noise.
    fn own_strength(
        &self,
        rule: &Arc<Rule>,
        example: &Example,
        trial: &Trial<'_>,
        judgement: &Judgement,
    ) -> Result<Strength, String> {
        let values = trial.values();
        let leaves = values.leaves();
        let subject = trial.subject(&values, &leaves);
        let strength = rule.explain(&subject).iter().flatten().map(|found| found.strength).min();
        let strength = strength.ok_or("the rule does not match it")?;
        let unmatched = leaves.iter().zip(self.knowledge.explain(&subject)).filter(|(_, found)| found.is_none());
        let unexplained = joined(unmatched.map(|(leaf, _)| &leaf.path).filter(|path| judgement.real.contains(path)));
        if !unexplained.is_empty() {
            return Err(format!("nothing explains {unexplained}"));
        }
        let is_declared = || rule.matchers.iter().any(|matcher| matcher.strength() == strength);
        if example.expect.map_or_else(is_declared, |expected| expected == strength) {
            Ok(strength)
        } else {
            Err(format!("it is matched as `{strength}`, which is not what is expected"))
        }
    }

    /// The paths at which a proven example can be edited and stay proven.
    fn surviving_edits(&self, example: &Example, trial: &Trial<'_>) -> Result<String, String> {
        let mut survivors = BTreeSet::new();
        for mutant in mutants(trial) {
            let is_settled = survivors.contains(&mutant.path) || example.free.iter().any(|it| it.covers(&mutant.path));
            if !is_settled && mutant.trial.is_an_edit_of(trial) {
                let judgement = (self.classify)(self.knowledge, &mutant.trial)?;
                survivors.extend(judgement.is_proven().then_some(mutant.path));
            }
        }
        Ok(joined(survivors.iter().map(|path| format!("`{path}`"))))
    }

    fn lookalike(
        &mut self,
        rule: &Rule,
        lookalike: &Example,
        label: &str,
        is_selected: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        let trial = lookalike.trial(rule).map_err(|fault| format!("is not a change: {fault}"))?;
        let is_own = is_selected(&rule.id);
        if !is_own && !self.knowledge.rules_for(trial.resource_type).iter().any(|it| is_selected(&it.rule.id)) {
            return Ok(());
        }
        let judgement = (self.classify)(self.knowledge, &trial)?;
        let is_involved = |judgement: &Judgement| is_own || judgement.rules.iter().any(|id| is_selected(id));
        let by = |judgement: &Judgement| joined(judgement.rules.iter());
        if judgement.is_proven() && is_involved(&judgement) {
            return Err(format!("is proven to be noise by {}", by(&judgement)));
        }
        if !lookalike.one_way {
            let swapped = (self.classify)(self.knowledge, &trial.swapped())?;
            if swapped.is_proven() && is_involved(&swapped) {
                let advice = "if that is the noise, say `one_way = true`";
                return Err(format!("is proven to be noise by {} with its sides swapped; {advice}", by(&swapped)));
            }
        }
        if let Some(verdict) = lookalike.verdict.filter(|_| is_own) {
            return judgement.require(verdict).map_err(|fault| format!("is misjudged: {fault}"));
        }
        let is_doubted = judgement.verdict == Verdict::Suspected && !judgement.rules.is_empty();
        if is_doubted && is_involved(&judgement) && lookalike.expect != Some(Strength::Suspected) {
            self.notes.push(format!("{}: {label} is suspected by {}", rule.id, by(&judgement)));
        }
        Ok(())
    }
}
