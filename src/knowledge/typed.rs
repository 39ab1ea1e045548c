//! Rules as they apply to one resource type.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use semver::VersionReq;
use serde_json::Value;

use super::matcher::is_affected;
use super::rule::keep_strongest;
use super::{Match, Rule, Subject};
use crate::plan::leaves::Leaf;
use crate::plan::path::AttrPath;
use crate::plan::pattern::PathPattern;

const MOST_REMEMBERED_PATHS: usize = 1024;

/// A rule's place among those of a type, and a matcher's in that rule.
type MatcherId = (usize, usize);

/// The rules of one type, in order of precedence.
pub(crate) struct TypedRules {
    rules: Vec<TypedRule>,
    /// The matchers that look at each path. Few do, and the resources of a type change at the same paths.
    by_path: Mutex<HashMap<AttrPath, Vec<MatcherId>>>,
}

impl Deref for TypedRules {
    type Target = [TypedRule];

    fn deref(&self) -> &[TypedRule] {
        &self.rules
    }
}

impl TypedRules {
    pub(super) fn new<'r>(rules: impl IntoIterator<Item = &'r Arc<Rule>>, resource_type: &str) -> Self {
        let rules = rules.into_iter().map(|rule| TypedRule::new(rule, resource_type)).collect();
        Self { rules, by_path: Mutex::default() }
    }

    /// The strongest match for each of the subject's leaves.
    pub(super) fn explain(&self, subject: &Subject<'_>) -> Vec<Option<Match>> {
        let mut best = vec![None; subject.leaves.len()];
        let concerned = self.concerned_with(subject.leaves).into_iter();
        for found in concerned.filter_map(|(rule, matcher)| self.rules[rule].matches_of(matcher, subject)) {
            keep_strongest(&mut best, found);
        }
        best
    }

    fn concerned_with(&self, leaves: &[Leaf]) -> BTreeSet<MatcherId> {
        let (mut all, mut by_path) = (BTreeSet::new(), self.by_path.lock().unwrap_or_else(PoisonError::into_inner));
        for Leaf { path, .. } in leaves {
            if let Some(known) = by_path.get(path) {
                all.extend(known);
                continue;
            }
            let rules = self.rules.iter().enumerate();
            let found: Vec<_> = rules.flat_map(|(at, rule)| rule.looking_at(path).map(move |it| (at, it))).collect();
            all.extend(&found);
            if by_path.len() < MOST_REMEMBERED_PATHS {
                by_path.insert(path.clone(), found);
            }
        }
        all
    }
}

pub(crate) struct TypedRule {
    pub(crate) rule: Arc<Rule>,
    /// For each of its matchers, the paths that it looks at on this type.
    patterns: Vec<Vec<PathPattern>>,
}

impl TypedRule {
    pub(super) fn new(rule: &Arc<Rule>, resource_type: &str) -> Self {
        let patterns = rule.matchers.iter().map(|matcher| matcher.patterns(rule, resource_type)).collect();
        Self { rule: Arc::clone(rule), patterns }
    }

    /// The matchers that look at the path, or at a value around it.
    fn looking_at(&self, path: &AttrPath) -> impl Iterator<Item = usize> {
        (0..self.patterns.len()).filter(|index| self.patterns[*index].iter().any(|pattern| pattern.covers(path)))
    }

    /// Two values as each of the rule's proofs at `path` would compare them.
    pub(super) fn normalised(&self, subject: &Subject<'_>, path: &AttrPath, sides: [&Value; 2]) -> Vec<[Value; 2]> {
        let applies = |ranges: &[VersionReq]| is_affected(ranges, subject.provider_version);
        let here = self.rule.matchers.iter().zip(&self.patterns).filter(|(matcher, patterns)| {
            applies(&self.rule.affects) && applies(&matcher.affects) && patterns.iter().any(|it| it.matches(&path.0))
        });
        here.filter_map(|(matcher, _)| matcher.normalised(subject, path, sides)).collect()
    }

    /// What one of the rule's matchers makes of each leaf, if it matches any.
    pub(super) fn matches_of(&self, index: usize, subject: &Subject<'_>) -> Option<Vec<Option<Match>>> {
        let (rule, matcher, patterns) = (&self.rule, &self.rule.matchers[index], &self.patterns[index]);
        let applies = |ranges: &[VersionReq]| is_affected(ranges, subject.provider_version);
        if patterns.is_empty() || !applies(&rule.affects) || !applies(&matcher.affects) {
            return None;
        }
        let mut judged = BTreeMap::new();
        let judge = |leaf: &Leaf| {
            let ancestors = (0..=leaf.path.0.len()).rev().map(|length| &leaf.path.0[..length]);
            ancestors.filter(|steps| patterns.iter().any(|pattern| pattern.matches(steps))).find_map(|steps| {
                let path = AttrPath(steps.to_vec());
                let verdict = judged.entry(path.clone()).or_insert_with(|| matcher.judge(rule, subject, &path));
                let (strength, evidence) = verdict.clone()?;
                Some(Match { rule: Arc::clone(rule), strength, path, evidence })
            })
        };
        let found: Vec<_> = subject.leaves.iter().map(judge).collect();
        let is_rest = |(leaf, found): (&Leaf, &Option<Match>)| found.is_none() && !rule.is_incidental(leaf, subject);
        let has_company = || matcher.alone && subject.leaves.iter().zip(&found).any(is_rest);
        (found.iter().any(Option::is_some) && !has_company()).then_some(found)
    }
}
