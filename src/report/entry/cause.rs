//! The entry for a cause.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::Room;
use super::change::{Group, Member, is_follower, names, noise_lines, notes};
use crate::report::outline::gather;
use crate::report::phrase::Phrase;
use crate::report::{Attribute, Cause, ChainLink, Fix, Location, Resource, wording};
use crate::verdict::{FixKind, Hazard, Verdict};

/// How many different diffs are shown of proven noise.
const SAMPLE_GROUPS: usize = 3;

/// A cause, with the resources that it shows on.
pub(crate) struct Blamed<'r> {
    pub(crate) cause: &'r Cause,
    pub(crate) members: Vec<Member<'r>>,
    pub(crate) dangers: BTreeSet<Hazard>,
    /// The most serious kind of noise that it makes.
    pub(crate) verdict: Verdict,
    /// The members whose diffs read alike, those that most need reading first.
    groups: Vec<Group<'r>>,
}

#[derive(Serialize)]
pub(crate) struct CauseView<'r> {
    pub(crate) title: Phrase,
    /// The resource, or how many there are.
    pub(crate) extent: Phrase,
    pub(crate) location: Option<String>,
    /// Completes "Applying it would ...", or is empty.
    pub(crate) dangers: String,
    pub(crate) explanation: Phrase,
    pub(crate) chain: Option<Phrase>,
    pub(crate) evidence: Vec<Phrase>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) fixes: Vec<FixView>,
    pub(crate) rule: Option<&'r str>,
    pub(crate) links: &'r [String],
    pub(crate) trusted: bool,
}

#[derive(Serialize)]
pub(crate) struct Sample {
    pub(crate) names: Phrase,
    pub(crate) notes: Vec<Phrase>,
    pub(crate) diff: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct FixView {
    pub(crate) label: &'static str,
    pub(crate) safety: Option<&'static str>,
    pub(crate) text: Phrase,
    pub(crate) hides: Option<Phrase>,
    pub(crate) language: &'static str,
    pub(crate) code: Vec<String>,
}

impl<'r> Blamed<'r> {
    pub(crate) fn new(cause: &'r Cause, members: Vec<Member<'r>>, dangers: BTreeSet<Hazard>) -> Self {
        let blamed = Self { cause, members, dangers, verdict: Verdict::Suspected, groups: Vec::new() };
        let verdict = blamed.members.iter().map(|member| blamed.verdict_on(member.resource)).max();
        let mut groups =
            Group::all(blamed.members.iter().copied(), |attribute, resource| blamed.explains(attribute, resource));
        groups.sort_by_key(|group| {
            (!is_suspected(group), !blamed.has_diff(group), group.first().verdict, Reverse(group.0.len()))
        });
        Self { verdict: verdict.unwrap_or(blamed.verdict), groups, ..blamed }
    }

    fn has_diff(&self, group: &Group<'r>) -> bool {
        self.attributes(group.first()).next().is_some() || !group.first().notes.is_empty()
    }

    fn verdict_on(&self, resource: &Resource) -> Verdict {
        let own = || self.attributes(resource).filter_map(|attribute| attribute.verdict).max();
        if resource.verdict.is_noise() { resource.verdict } else { own().unwrap_or_default().min(Verdict::Suspected) }
    }

    fn explains(&self, attribute: &Attribute, resource: &Resource) -> bool {
        let is_unclaimed = || resource.verdict.is_noise() && !is_follower(attribute, resource);
        attribute.cause.as_ref().map_or_else(is_unclaimed, |id| *id == self.cause.id)
    }

    fn attributes(&self, resource: &'r Resource) -> impl Iterator<Item = &'r Attribute> {
        resource.attributes.iter().filter(move |attribute| self.explains(attribute, resource))
    }

    /// Its one line, with the best fix in words.
    pub(crate) fn summary(&self) -> CauseView<'r> {
        let tally = gather(self.members.iter().map(|it| (it.resource.verdict, it.resource.verdict)));
        let tally: Vec<_> =
            tally.iter().map(|alike| format!("{} {}", alike.len(), wording::verdict(alike[0]))).collect();
        let is_one_stack = self.members.iter().all(|member| member.stack == self.members[0].stack);
        let extent = match &self.members[..] {
            [only] => only.name(),
            members if tally.len() > 1 => Phrase::of(&format!("{} resources ({})", members.len(), tally.join(", "))),
            members => Phrase::of(&format!("{} resources", members.len())),
        };
        CauseView {
            title: Phrase::of(&self.cause.title),
            extent,
            location: self.cause.location.as_ref().filter(|_| is_one_stack).map(Location::short),
            dangers: wording::dangers(self.dangers.iter().copied()),
            explanation: Phrase::of(&self.cause.explanation),
            chain: None,
            evidence: Vec::new(),
            samples: Vec::new(),
            fixes: self.cause.fixes.iter().take(1).map(|fix| fix_view(0, fix, &mut Room::new(0, 0))).collect(),
            rule: self.cause.rule.as_deref(),
            links: &self.cause.links[..self.cause.links.len().min(5)],
            trusted: self.cause.trusted,
        }
    }

    pub(crate) fn view(&self, room: &mut Room) -> CauseView<'r> {
        let Cause { evidence, fixes, .. } = self.cause;
        let evidence = evidence.iter().take(room.fit(evidence.len(), 8)).map(|line| Phrase::of(line)).collect();
        let fixes =
            fixes.iter().take(room.fit(fixes.len(), 10)).enumerate().map(|(at, it)| fix_view(at, it, room)).collect();
        CauseView { chain: self.chain(), evidence, fixes, samples: self.samples(room), ..self.summary() }
    }

    /// From the effect back to the root, where there is a step between them.
    fn chain(&self) -> Option<Phrase> {
        let link = |phrase: Phrase, link: &ChainLink| {
            let phrase = phrase.words(" ← ").prose(&link.label);
            link.location.iter().fold(phrase, |phrase, at| phrase.words(&format!(" ({at})")))
        };
        let effect = Phrase::of(&wording::count(self.members.len(), "resource"));
        (self.cause.chain.len() > 1).then(|| self.cause.chain.iter().take(20).fold(effect, link))
    }

    /// Suspected diffs need reading, so all that fit are shown; the rest are sampled.
    fn samples(&self, room: &mut Room) -> Vec<Sample> {
        let sampled = self.groups.iter().filter(|group| self.has_diff(group)).count().clamp(1, SAMPLE_GROUPS);
        let shown = room.fit(self.groups.iter().filter(|group| is_suspected(group)).count(), 8).max(sampled);
        let (groups, rest) = self.groups.split_at(shown);
        let rest: Vec<_> = rest.iter().flat_map(|group| &group.0).copied().collect();
        let samples = groups.iter().map(|group| {
            let resource = group.first();
            let standing = match resource.verdict {
                verdict if verdict == self.verdict => String::new(),
                Verdict::Real => ", beside a real change".to_owned(),
                verdict => format!(", {}", wording::verdict(verdict)),
            };
            let attributes: Vec<_> = self.attributes(resource).collect();
            let own_notes = if resource.verdict.is_noise() { &resource.notes[..] } else { &[] };
            Sample {
                names: Phrase::of(&format!("{}{standing}: ", wording::verb(resource.action)))
                    .then(&names(&group.0, room)),
                notes: notes(own_notes, &attributes, room),
                diff: room.trim(attributes.into_iter().flat_map(noise_lines).collect()),
            }
        });
        let mut samples: Vec<_> = samples.collect();
        if !rest.is_empty() {
            samples.push(Sample {
                names: Phrase::of("also: ").then(&names(&rest, room)),
                notes: Vec::new(),
                diff: Vec::new(),
            });
        }
        samples
    }
}

fn is_suspected(group: &Group<'_>) -> bool {
    group.first().verdict == Verdict::Suspected
}

fn fix_view(rank: usize, fix: &Fix, room: &mut Room) -> FixView {
    let code = fix.patch.as_ref().or(fix.hcl.as_ref()).map(|code| code.lines().map(str::to_owned).collect());
    FixView {
        label: if rank == 0 { "Fix" } else { "Or" },
        safety: match fix.kind {
            _ if fix.patch.is_some() && fix.safe => Some("safe; `plan-triage fix --write` applies it"),
            _ if fix.patch.is_some() => Some("review it first; needs `--unsafe`"),
            FixKind::Config | FixKind::IgnoreChanges if !fix.safe => Some("review it first"),
            _ => None,
        },
        text: Phrase::of(&fix.text),
        hides: fix.hides.as_deref().map(Phrase::of),
        language: if fix.patch.is_some() { "diff" } else { "hcl" },
        code: room.trim(code.unwrap_or_default()),
    }
}
