//! The rules of one run. Built-in rules are indexed by type at build time, and parsed only when a plan has that type.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, bail, ensure};
use foldhash::HashMap;

use super::rule::{is_read_only, keep_strongest};
use super::typed::TypedRules;
use super::{Match, Rule, Subject};
use crate::config::{Config, RuleFile};
use crate::files::parse_toml;
use crate::plan::leaves::{Leaf, Values};
use crate::plan::path::AttrPath;
use crate::plan::pattern::{glob, selects};

/// Each rule's id, its type globs, and where `TEXTS` has it.
const BUILT_IN: &[(&str, &[&str], Range<usize>)] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));
static TEXTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.txt"));

pub(crate) struct Knowledge {
    entries: Vec<Entry>,
    by_type: Mutex<HashMap<String, Arc<TypedRules>>>,
}

pub(super) struct Entry {
    pub(super) id: Cow<'static, str>,
    /// Empty for a team's rule, which is parsed as it is read.
    text: &'static [u8],
    pub(super) types: Vec<Cow<'static, str>>,
    rule: OnceLock<Result<Arc<Rule>, toml::de::Error>>,
}

impl Entry {
    pub(super) fn read(RuleFile { path: file, text }: &RuleFile) -> anyhow::Result<Self> {
        let rule: Rule = parse_toml(text).with_context(|| format!("{} is not a valid rule", file.display()))?;
        ensure!(
            file.file_stem().is_some_and(|stem| *stem == *rule.id),
            "{} must be named {}.toml, after its id",
            file.display(),
            rule.id
        );
        Ok(Self {
            id: rule.id.clone().into(),
            text: &[],
            types: rule.type_globs().cloned().map(Cow::Owned).collect(),
            rule: Ok(Arc::new(Rule { is_teams: true, ..rule })).into(),
        })
    }

    /// Enough to judge by. A built-in rule ends with its examples, which take as long to parse as the rest.
    pub(super) fn rule(&self) -> anyhow::Result<&Arc<Rule>> {
        let length = || memchr::memmem::find(self.text, b"\n[[examples]]").map_or(self.text.len(), |at| at + 1);
        let parsed = self.rule.get_or_init(|| toml::from_slice(&self.text[..length()]).map(Arc::new));
        parsed.as_ref().map_err(Clone::clone).with_context(|| format!("{} is not a valid rule", self.id))
    }

    pub(super) fn with_examples(&self) -> anyhow::Result<Arc<Rule>> {
        if self.text.is_empty() {
            return self.rule().cloned();
        }
        toml::from_slice(self.text).map(Arc::new).with_context(|| format!("{} is not a valid rule", self.id))
    }
}

impl Knowledge {
    /// The built-in rules and the team's, less those that the config turns off.
    pub(crate) fn load(config: &Config) -> anyhow::Result<Self> {
        let built_in = BUILT_IN.iter().map(|(id, types, span)| Entry {
            id: Cow::Borrowed(id),
            text: &TEXTS[span.clone()],
            types: types.iter().copied().map(Cow::Borrowed).collect(),
            rule: OnceLock::new(),
        });
        let mut knowledge = Self { entries: built_in.collect(), by_type: Mutex::default() };
        for file in config.rules.iter() {
            knowledge.insert(Entry::read(file)?);
        }
        for id in &config.disabled_rules {
            if !knowledge.entries.iter().any(|entry| glob(id, &entry.id)) {
                bail!("the config disables `{id}`, but there is no such rule; `plan-triage explain` lists them");
            }
        }
        knowledge.entries.retain(|entry| !config.disabled_rules.iter().any(|id| glob(id, &entry.id)));
        Ok(knowledge)
    }

    /// Adds a rule ahead of the others, in place of any with its id.
    pub(super) fn insert(&mut self, entry: Entry) {
        self.entries.retain(|other| other.id != entry.id);
        self.entries.insert(0, entry);
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The rules that could apply to a resource type. Those that name it come before those that match it by `*`.
    pub(crate) fn rules_for(&self, resource_type: &str) -> Arc<TypedRules> {
        let find = || {
            let breadth =
                |entry: &Entry| entry.types.iter().filter(|t| glob(t, resource_type)).map(|t| t.contains('*')).min();
            let mut entries: Vec<_> = self.entries.iter().filter_map(|entry| Some((breadth(entry)?, entry))).collect();
            entries.sort_by_key(|(is_broad, _)| *is_broad);
            let rules =
                entries.iter().filter_map(|(_, entry)| entry.rule().inspect_err(|e| tracing::warn!("{e:#}")).ok());
            let is_excepted =
                |rule: &Rule| rule.types.iter().any(|t| glob(t, resource_type)) && !selects(&rule.types, resource_type);
            Arc::new(TypedRules::new(rules.filter(|rule| !is_excepted(rule)), resource_type))
        };
        let mut by_type = self.by_type.lock().unwrap_or_else(PoisonError::into_inner);
        let known = by_type.get(resource_type).cloned();
        known.unwrap_or_else(|| Arc::clone(by_type.entry(resource_type.to_owned()).or_insert_with(find)))
    }

    /// Whether losing the value at `path` cannot be a deleted argument: users cannot set it, or it comes back the same.
    pub(crate) fn is_providers_own(&self, subject: &Subject<'_>, path: &AttrPath) -> bool {
        is_read_only(subject, path) == Some(true)
            || self.rules_for(subject.resource_type).iter().any(|typed| typed.rule.is_providers_own(subject, path))
    }

    /// The strongest match for each of the subject's leaves.
    pub(crate) fn explain(&self, subject: &Subject<'_>) -> Vec<Option<Match>> {
        let rules = self.rules_for(subject.resource_type);
        let mut best = rules.explain(subject);
        let is_sealed = |leaf: &Leaf| leaf.sensitive.is_whole() && (leaf.before.is_object() || leaf.before.is_array());
        if subject.leaves.iter().any(is_sealed) {
            // A sensitive block is one leaf. Rules see its parts, but a match names only the whole.
            let (before_sensitive, after_sensitive) = Default::default();
            let parts = Values { before_sensitive, after_sensitive, ..subject.values.clone() }.leaves();
            let found = rules.explain(&Subject { leaves: &parts, ..*subject });
            let whole = |leaf: &Leaf| {
                let first = parts.partition_point(|part| part.path < leaf.path);
                let later = parts[first..].iter().zip(&found[first..]);
                let inside = later.take_while(|(part, _)| part.path.starts_with(&leaf.path));
                let weakest = inside.map(|(_, found)| found).min_by_key(|found| found.as_ref().map(|m| m.strength))?;
                Some(Match { path: leaf.path.clone(), ..weakest.clone().filter(|_| is_sealed(leaf))? })
            };
            keep_strongest(&mut best, subject.leaves.iter().map(whole).collect());
        }
        best
    }
}
