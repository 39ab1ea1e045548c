//! The entry for a change.

use std::cmp::Reverse;
use std::sync::OnceLock;

use serde::Serialize;

use super::names::{Member, is_one_address, names, some_names};
use super::{Room, identity, sample};
use crate::plan::UNKNOWN;
use crate::report::outline::{distinct, gather};
use crate::report::phrase::Phrase;
use crate::report::{Action, Attribute, Edit, Location, Origin, Report, Resource, diff, escape, wording};
use crate::verdict::Verdict;

/// Proven noise needs a sample of its diff, and no more: this many lines in a row with one sign, and in all.
const SAMPLE_RUN: usize = 6;
const SAMPLE_LINES: usize = 24;
/// How many of the values that only follow are named.
const NAMED_FOLLOWERS: usize = 5;
const NAMED_EDITS: usize = 3;

/// Resources whose changes read the same. It is never empty.
pub(crate) struct Group<'r>(pub(crate) Vec<Member<'r>>, OnceLock<Overall>);

/// What takes a look at every member. An entry is viewed again for each amount of room that is tried.
struct Overall {
    follower_lines: Vec<String>,
    shares_noise: bool,
    shares_location: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct ChangeView {
    pub(crate) action: Action,
    pub(crate) verb: &'static str,
    /// The first resource, and how many more.
    pub(crate) name: Phrase,
    pub(crate) reason: Option<Phrase>,
    /// The attributes that an update changes.
    pub(crate) attributes: Option<Phrase>,
    /// What else its line must say, such as that it holds state.
    pub(crate) flags: Vec<&'static str>,
    /// Where the pull request causes it. They take the place of `location`.
    pub(crate) edits: Vec<EditView>,
    pub(crate) more_edits: usize,
    /// Comes before the edits.
    pub(crate) from: &'static str,
    pub(crate) location: Option<String>,
    pub(crate) count: usize,
    /// All the resources, where there are several.
    pub(crate) members: Option<Phrase>,
    pub(crate) notes: Vec<Phrase>,
    pub(crate) diff: Vec<String>,
    /// The noisy values of a resource that also really changes.
    pub(crate) noise: Vec<String>,
    pub(crate) noise_summary: String,
    /// HCL that the notes offer.
    pub(crate) code: Vec<String>,
    /// The changes that a bundle is made of.
    pub(crate) parts: Vec<ChangeView>,
    /// Whether it starts unfolded.
    pub(crate) open: bool,
}

#[derive(Serialize)]
pub(crate) struct EditView {
    pub(crate) place: String,
    pub(crate) what: Option<Phrase>,
    pub(crate) url: Option<String>,
}

impl ChangeView {
    pub(super) fn caused_by(self, edits: &[Edit], origin: Option<Origin>, room: &Room<'_>) -> Self {
        // What a destroy's edit names may be a file that is gone.
        let is_there = |edit: &Edit| edit.line.is_some() || !matches!(self.action, Action::Delete | Action::Forget);
        let said = [Some(&self.name), self.reason.as_ref(), self.attributes.as_ref()];
        let is_said =
            |what: &Phrase| said.iter().flatten().flat_map(|it| it.pieces()).any(|(_, it)| it == what.plain());
        let view = |edit: &Edit| EditView {
            place: escape::clip(&edit.to_string(), 200).into_owned(),
            what: edit.what.as_deref().map(Phrase::of).filter(|what| !is_said(what)),
            url: room
                .blob_url
                .filter(|_| is_there(edit))
                .and_then(|base| escape::file_url(base, &edit.file, edit.line)),
        };
        let shown = edits.iter().take(NAMED_EDITS).map(view).collect();
        let from = if origin.is_some() { "from" } else { "perhaps from" };
        Self { from, edits: shown, more_edits: edits.len().saturating_sub(NAMED_EDITS), ..self }
    }
}

impl<'r> Group<'r> {
    /// Groups by the attributes that are `shown`, the most destructive first.
    pub(crate) fn all(
        members: impl Iterator<Item = Member<'r>>,
        shown: impl Fn(&Attribute, &Resource) -> bool,
    ) -> Vec<Self> {
        let keyed = members.enumerate().map(|(at, member)| {
            let resource = member.resource;
            let diffs: Vec<_> = resource.attributes.iter().filter(|it| shown(it, resource)).map(reading).collect();
            // With no diff to share there is nothing to gain, and each destroy deserves a line of its own.
            let alone =
                (diffs.is_empty() && !resource.verdict.is_noise() || resource.action == Action::Delete).then_some(at);
            let kind =
                (resource.rank(), resource.create_before_destroy, resource.verdict, &resource.reason, &resource.notes);
            let origin = (resource.origin, &resource.origin_gap, &resource.edits, resource.new_noise);
            ((alone, kind, origin, diffs), member)
        });
        let mut groups: Vec<_> = gather(keyed).into_iter().map(|members| Self(members, OnceLock::new())).collect();
        groups.sort_by_key(|group| (Reverse(group.first().verdict), group.first().rank()));
        groups
    }

    /// Groups by what is intended, so that one edit is one entry whatever else follows it on each resource.
    pub(crate) fn by_intent(members: impl Iterator<Item = Member<'r>>) -> Vec<Self> {
        Self::all(members, is_leader)
    }

    pub(crate) fn first(&self) -> &'r Resource {
        self.0[0].resource
    }

    /// Its one line.
    pub(crate) fn summary(&self, room: &Room<'_>) -> ChangeView {
        let resource = self.first();
        let view = ChangeView {
            action: resource.action,
            verb: match resource.action {
                Action::Delete if resource.verdict == Verdict::Drift => "deleted",
                action => wording::verb(action),
            },
            name: match self.0.len() {
                _ if is_one_address(&self.0) => some_names(&self.0, 4),
                1 => self.0[0].name(),
                all => self.0[0].name().words(&format!(" and {} more alike", all - 1)),
            },
            reason: reason(resource),
            attributes: (resource.action == Action::Update).then(|| attribute_names(leaders(resource))).flatten(),
            flags: flags(&self.0),
            count: self.0.len(),
            ..ChangeView::default()
        };
        view.caused_by(&resource.edits, resource.origin, room)
    }

    pub(crate) fn view(&self, report: &Report, room: &mut Room<'_>) -> ChangeView {
        let resource = self.first();
        let overall = self.1.get_or_init(|| self.overall());
        let mut leaders: Vec<_> = leaders(resource).collect();
        // So that no trimming loses what forces a replacement.
        leaders.sort_by_key(|it| !it.forces_replacement);
        let mut lines = match resource.action {
            Action::Delete | Action::Forget => identity::lines(&resource.attributes),
            _ => leaders.iter().copied().flat_map(diff::lines).collect(),
        };
        let mut notes = notes(&resource.notes, &leaders, room);
        if resource.create_before_destroy {
            notes.push(Phrase::of("The new one is created before the old one is destroyed."));
        }
        notes.extend(resource.origin_gap.iter().map(|gap| Phrase::of("Its origin is not known: ").prose(gap)));
        lines.extend_from_slice(&overall.follower_lines);
        // Noise that differs among the members is shown only under its cause.
        let noisy: Vec<_> = noise_aside(resource).filter(|_| overall.shares_noise).collect();
        let is_shared = resource.edits.is_empty() && overall.shares_location;
        let is_named = self.0.len() == 1 || self.0.len() <= 4 && is_one_address(&self.0);
        ChangeView {
            location: resource.location.as_ref().filter(|_| is_shared).map(Location::short),
            members: (!is_named).then(|| names(&self.0, room)),
            notes,
            diff: room.trim(lines),
            noise: room.trim(folded_noise(&noisy, report)),
            noise_summary: wording::count(noisy.len(), "noisy value"),
            ..self.summary(room)
        }
    }

    fn overall(&self) -> Overall {
        let (first, resources) = (self.first(), || self.0.iter().map(|it| it.resource));
        let followers =
            resources().flat_map(|resource| resource.attributes.iter().filter(|it| is_follower(it, resource)));
        let followers = gather(followers.map(|it| (&it.path, it))).into_iter().map(|alike| alike[0]);
        let (unknown, known): (Vec<_>, Vec<_>) = followers.partition(|it| it.after == UNKNOWN);
        let follower_lines = [paths("changing with it", &known), paths("known after apply", &unknown)];
        Overall {
            follower_lines: follower_lines.into_iter().flatten().collect(),
            shares_noise: resources().all(|it| noise_aside(it).map(reading).eq(noise_aside(first).map(reading))),
            shares_location: resources().all(|it| it.location == first.location),
        }
    }
}

/// All that an entry shows of an attribute.
fn reading(it: &Attribute) -> impl Eq + std::hash::Hash {
    let values = (diff::shown_before(it), &it.after, &it.predicted, &it.expression, &it.last_applied);
    (&it.path, it.verdict, &it.note, &it.cause, it.forces_replacement, values)
}

fn reason(resource: &Resource) -> Option<Phrase> {
    let forcing = resource.attributes.iter().filter(|it| it.forces_replacement);
    let worst = forcing.map(|it| it.verdict.unwrap_or_default()).max();
    let is_needless = !resource.verdict.is_noise() && worst.is_some_and(Verdict::is_noise);
    let remark = match worst {
        Some(Verdict::Suspected) if is_needless => ", and that seems to be noise",
        _ if is_needless => ", and that is only noise",
        _ => "",
    };
    Some(Phrase::of(resource.reason.as_deref()?).words(remark))
}

pub(super) fn flags(members: &[Member<'_>]) -> Vec<&'static str> {
    let any = |holds: fn(&Resource) -> bool| members.iter().any(|it| holds(it.resource));
    let flags = [
        (any(Resource::is_protected), "protected"),
        (any(|it| it.loses_data), "holds state"),
        (any(|it| it.new_noise), "new noise"),
        (any(|it| it.action.is_destructive() && it.origin == Some(Origin::Earlier)), "not from this pull request"),
    ];
    flags.into_iter().filter_map(|(holds, flag)| holds.then_some(flag)).collect()
}

/// Their paths if those are few, and else the attributes that they lie in.
pub(super) fn attribute_names<'a>(attributes: impl Iterator<Item = &'a Attribute>) -> Option<Phrase> {
    let mut names = distinct(attributes.map(|it| it.path.as_str()));
    if names.len() > 2 {
        names = distinct(names.into_iter().filter_map(|path| path.split('[').find(|it| !it.is_empty())));
    }
    (!names.is_empty())
        .then(|| Phrase::list(names.iter().map(|name| Phrase::default().code(escape::clip(name, 80))), 3))
}

fn folded_noise(noisy: &[&Attribute], report: &Report) -> Vec<String> {
    let lines = noisy.chunk_by(|a, b| (a.verdict, &a.cause) == (b.verdict, &b.cause)).flat_map(|alike| {
        let verdict = wording::verdict(alike[0].verdict.unwrap_or_default());
        let cause = alike[0].cause.as_deref().and_then(|id| report.cause(id));
        let label = cause.map_or(format!("# {verdict}"), |cause| format!("# {verdict}: {}", cause.title));
        [label].into_iter().chain(alike.iter().copied().flat_map(noise_lines))
    });
    lines.collect()
}

fn paths(label: &str, attributes: &[&Attribute]) -> Option<String> {
    let list = Phrase::list(attributes.iter().map(|it| Phrase::default().words(&it.path)), NAMED_FOLLOWERS);
    (!attributes.is_empty()).then(|| format!("# {label}: {}", list.plain()))
}

/// The resource's notes, then its attributes': each once, and after the paths that it is about unless it is about all.
pub(super) fn notes(own: &[String], attributes: &[&Attribute], room: &mut Room<'_>) -> Vec<Phrase> {
    let noted = gather(attributes.iter().filter_map(|&it| Some((it.note.as_ref()?, it))));
    let most = room.fit(own.len() + noted.len(), 4);
    let noted = noted.into_iter().map(|alike| {
        let paths = Phrase::list(alike.iter().map(|it| Phrase::default().code(&it.path)), 2).words(": ");
        let about = if alike.len() < attributes.len() { paths } else { Phrase::default() };
        about.prose(alike[0].note.as_deref().unwrap_or_default())
    });
    own.iter().map(|note| Phrase::of(note)).chain(noted).take(most).collect()
}

pub(crate) fn leaders(resource: &Resource) -> impl Iterator<Item = &Attribute> {
    resource.attributes.iter().filter(move |it| is_leader(it, resource))
}

/// The noise beside a real change.
fn noise_aside(resource: &Resource) -> impl Iterator<Item = &Attribute> {
    resource.attributes.iter().filter(move |it| !is_leader(it, resource) && !is_follower(it, resource))
}

/// Whether the value belongs in the entry's own diff, and is neither a follower nor noise beside a real change.
fn is_leader(attribute: &Attribute, resource: &Resource) -> bool {
    let is_aside = !resource.verdict.is_noise() && attribute.verdict.is_some_and(Verdict::is_noise);
    attribute.forces_replacement || !(is_aside || is_follower(attribute, resource))
}

/// Whether the value needs only naming: the provider sets it, or it follows from the others.
pub(super) fn is_follower(attribute: &Attribute, resource: &Resource) -> bool {
    let is_computed = attribute.after == UNKNOWN
        && attribute.predicted.is_none()
        && attribute.expression.is_none()
        && !attribute.forces_replacement;
    match resource.action {
        Action::Create => is_computed,
        Action::Delete | Action::Forget => false,
        _ => attribute.verdict.is_none() && !attribute.forces_replacement,
    }
}

pub(super) fn noise_lines(attribute: &Attribute) -> Vec<String> {
    let lines = diff::lines(attribute);
    if attribute.verdict != Some(Verdict::Perpetual) {
        return lines;
    }
    let runs = lines.chunk_by(|a, b| a.chars().next() == b.chars().next());
    sample(SAMPLE_LINES, runs.flat_map(|run| sample(SAMPLE_RUN, run.to_vec())).collect())
}
