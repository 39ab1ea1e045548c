//! One known issue, as its TOML file states it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::condition::Condition;
use super::context::{MatchContext, Reference};
use super::example::Example;
use super::matcher::Matcher;
use super::syntax::List;
use super::typed::TypedRules;
use super::{Match, Relation, Subject};
use crate::equivalence::empty::Empty;
use crate::plan::leaves::Leaf;
use crate::plan::path::AttrPath;
use crate::plan::pattern::PathPattern;
use crate::schema;
use crate::verdict::{FixKind, Hazard};

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) explanation: String,
    pub(crate) links: Vec<String>,
    /// `replaces` is never listed: it comes from the plan's action.
    #[serde(default)]
    pub(crate) hazards: Vec<Hazard>,
    /// The first provider version without the problem.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub(crate) fixed_in: Option<semver::Version>,
    #[serde(default)]
    pub(crate) relation: Relation,
    pub(crate) fixes: Vec<RuleFix>,
    /// It comes from one of the team's folders, so what it proves is `accepted` and never `perpetual`.
    #[serde(skip)]
    pub(crate) is_teams: bool,
    /// Globs over resource types; one that starts with `!` is an exception.
    #[serde(default)]
    pub(crate) types: List<String>,
    /// The provider versions that have the problem. With none, all may.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "List<String>"))]
    pub(super) affects: List<semver::VersionReq>,
    #[serde(default)]
    pub(super) computed: List<PathPattern>,
    /// Values that users can set, with a test of the old value under which the provider would fill in the same again.
    #[serde(default)]
    pub(super) refilled: BTreeMap<PathPattern, Condition>,
    /// Types and paths that only other provider versions have than those whose schemas are embedded.
    #[serde(default)]
    pub(super) legacy: List<String>,
    #[serde(default, rename = "match")]
    pub(super) matchers: Vec<Matcher>,
    #[serde(default)]
    pub(super) examples: Vec<Example>,
    #[serde(default)]
    pub(super) lookalikes: Vec<Example>,
}

impl Rule {
    /// Whether the rule knows that only the provider sets the value at `path`.
    fn computes(&self, path: &AttrPath) -> bool {
        self.computed.iter().any(|pattern| pattern.covers(path))
    }

    /// Whether losing the value at `path` cannot be a deleted argument: users cannot set it, or it comes back the same.
    pub(super) fn is_providers_own(&self, subject: &Subject<'_>, path: &AttrPath) -> bool {
        self.is_read_only(subject, path) || self.refills(subject, path)
    }

    /// Whether an unknown at `path` could be the provider's doing.
    pub(super) fn may_be_filled_in(&self, subject: &Subject<'_>, path: &AttrPath) -> bool {
        let is_filled_in = schema::facts(subject.resource_type, path).is_some_and(|facts| facts.is_filled_in);
        is_filled_in || self.computes(path) || self.refills(subject, path)
    }

    /// Whether users cannot set the value at `path`. The provider's schema overrules the rule.
    pub(super) fn is_read_only(&self, subject: &Subject<'_>, path: &AttrPath) -> bool {
        is_read_only(subject, path).unwrap_or_else(|| self.computes(path))
    }

    fn refills(&self, subject: &Subject<'_>, path: &AttrPath) -> bool {
        let holds = |condition: &Condition, length: usize| {
            let path = &AttrPath(path.0[..length].to_vec());
            let context = MatchContext { subject, path, variables: &BTreeMap::new(), assumed: Cell::new(false) };
            condition.holds(path.get(&subject.values.before), &context) && !context.assumed.get()
        };
        self.refilled.iter().any(|(pattern, condition)| {
            (1..=path.0.len()).any(|length| pattern.matches(&path.0[..length]) && holds(condition, length))
        })
    }

    /// Every type glob that the rule names, exceptions aside.
    pub(super) fn type_globs(&self) -> impl Iterator<Item = &String> {
        let narrowed = self.matchers.iter().flat_map(|matcher| matcher.types.iter().chain(matcher.on.keys()));
        self.types.iter().chain(narrowed).filter(|glob| !glob.starts_with('!'))
    }

    /// Whether a leaf says nothing by itself: a computed unknown, or an empty value that a replacement unsets.
    pub(super) fn is_incidental(&self, leaf: &Leaf, subject: &Subject<'_>) -> bool {
        if leaf.unknown.is_whole() {
            return matches!(leaf.path.root(), "id" | "arn") || self.may_be_filled_in(subject, &leaf.path);
        }
        let is_replaced = !subject.values.replace_paths.is_empty();
        let is_unset =
            leaf.after.is_null() && Empty { zeros: true, ..Empty::default() }.prune(&mut leaf.before.clone());
        is_replaced && is_unset && !leaf.forces_replacement
    }

    /// This rule's strongest match for each of the subject's leaves.
    pub(crate) fn explain(self: &Arc<Self>, subject: &Subject<'_>) -> Vec<Option<Match>> {
        TypedRules::new([self], subject.resource_type).explain(subject)
    }
}

/// Whether users cannot set the value, if the provider's schema says.
pub(super) fn is_read_only(subject: &Subject<'_>, path: &AttrPath) -> Option<bool> {
    schema::facts(subject.resource_type, path).map(|facts| facts.is_read_only(subject.provider_version))
}

/// Of two equally strong matches, the earlier stays.
pub(super) fn keep_strongest(best: &mut [Option<Match>], found: Vec<Option<Match>>) {
    let strength = |found: &Option<Match>| found.as_ref().map(|found| found.strength);
    for (best, found) in best.iter_mut().zip(found) {
        if strength(&found) > strength(best) {
            *best = found;
        }
    }
}

/// A fix in general terms. An upgrade is not listed: it follows from `fixed_in`.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleFix {
    pub(crate) kind: FixKind,
    pub(crate) text: String,
    /// For `config`: the general edit that carries it out. With none, the fix is advice in words.
    pub(crate) edit: Option<Edit>,
    /// For `ignore-changes`: what it would hide from then on.
    pub(crate) hides: Option<String>,
    /// The path to edit or ignore, where that is not the matched one: a set's element cannot be addressed.
    /// `[*]` takes the matched path's index.
    pub(crate) path: Option<String>,
    /// For `move-value`, the attribute that the value belongs in; for `pem-file`, the one that takes the chain.
    pub(crate) to: Option<String>,
    /// The registry module, such as `terraform-aws-modules/eks/aws`, whose inputs `text` names.
    pub(crate) module: Option<String>,
    /// For `set`: what to write at `path`.
    pub(crate) value: Option<Value>,
    /// Conditions on the resource's values. Where one fails, the fix is not offered.
    #[serde(default)]
    when: BTreeMap<Reference, Condition>,
}

impl RuleFix {
    pub(crate) fn suits(&self, subject: &Subject<'_>, path: &AttrPath) -> bool {
        let context = MatchContext { subject, path, variables: &BTreeMap::new(), assumed: Cell::new(false) };
        self.when.iter().all(|(reference, condition)| condition.accepts(context.look(reference), &context))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Edit {
    /// Write the live value into the config.
    Mirror,
    /// Rewrite the certificate file as the service stores it.
    PemFile,
    /// Rename the attribute to `to`.
    MoveValue,
    /// Remove the matched map key or argument.
    DropKey,
    /// Give the argument at `path` the fix's `value`.
    Set,
    /// Replace a looked-up value with the live one.
    Pin,
    /// Move the rivals that own a block into the resource itself, and forget them with a `removed` block.
    MoveInline,
}
