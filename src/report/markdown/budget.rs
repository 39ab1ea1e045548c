//! Spends a comment's bytes on its entries, most important first. Only what may fit is ever rendered, and an entry is
//! whole markup at each level of detail.

use serde::Serialize;
use serde_json::json;

use super::templates;
use crate::report::Action;
use crate::report::entry::{Change, ChangeView, Entry, Room};
use crate::report::outline::{Kind, Section};

/// A pass over a section ends when this many entries have not fitted.
const MOST_MISFITS: usize = 4;
/// A section with more entries starts folded, as does a longer diff.
const MOST_OPEN_ENTRIES: usize = 20;
const MOST_OPEN_LINES: usize = 50;
const MOST_OPEN_PARTS: usize = 4;
const TRIMMED_LINES: usize = 40;
const BYTES_A_LINE: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    #[default]
    Omitted,
    OneLine,
    Trimmed,
    Whole,
}

/// A section as it is shown.
#[derive(Serialize)]
pub(super) struct Filled {
    pub(super) kind: Kind,
    heading: Option<&'static str>,
    body: String,
    /// Resources, or else lines, that are left out.
    pub(super) omitted: usize,
    pub(super) shortened: usize,
}

impl Filled {
    /// The section with nothing in it, which takes the most words to say what was shed.
    pub(super) fn bare(section: &Section<'_>) -> Self {
        let (omitted, shortened) = (section.entries.iter().map(weight).sum(), section.entries.len());
        Self { kind: section.kind, heading: section.kind.heading(), body: String::new(), omitted, shortened }
    }
}

fn weight(entry: &Entry<'_>) -> usize {
    match entry {
        Entry::Line(_) | Entry::Row(_) => 1,
        Entry::Change(change, _) => change.members().len(),
        Entry::Cause(blamed) => blamed.members.len(),
    }
}

pub(super) fn fill(sections: &[Section<'_>], bytes: usize, blob_url: Option<&str>) -> anyhow::Result<Vec<Filled>> {
    let slots = sections.iter().map(|section| vec![(Detail::Omitted, String::new()); section.entries.len()]).collect();
    let mut budget = Budget { sections, slots, left: bytes, blob_url };
    let is_destructive =
        |entry: &Entry<'_>| matches!(entry, Entry::Change(it, _) if it.first().action < Action::Update);
    let is_any = |_: &Entry<'_>| true;
    // Every section gets a start, so that no kind of finding goes unseen behind a flood of another.
    budget.raise(Detail::OneLine, bytes / 20, &is_any)?;
    budget.raise(Detail::OneLine, bytes / 4, &|entry| matches!(entry, Entry::Row(_)) || is_destructive(entry))?;
    // So do the diffs that say the most, which a destroy's does not, and the fixes for hazards.
    budget.raise(Detail::Trimmed, bytes / 10, &|entry| match entry {
        Entry::Change(group, _) => group.first().action != Action::Delete || group.members().len() > 1,
        Entry::Cause(blamed) => !blamed.dangers.is_empty(),
        Entry::Line(_) | Entry::Row(_) => false,
    })?;
    for detail in [Detail::OneLine, Detail::Trimmed, Detail::Whole] {
        budget.raise(detail, bytes, &is_any)?;
    }
    let filled = sections.iter().zip(budget.slots).map(|(section, slots)| {
        let at = |detail| section.entries.iter().zip(&slots).filter(move |(_, slot)| slot.0 == detail);
        Filled {
            omitted: at(Detail::Omitted).map(|(entry, _)| weight(entry)).sum(),
            shortened: at(Detail::OneLine).chain(at(Detail::Trimmed)).count(),
            body: slots.iter().map(|(_, text)| text.as_str()).collect(),
            ..Filled::bare(section)
        }
    });
    Ok(filled.collect())
}

struct Budget<'b> {
    sections: &'b [Section<'b>],
    /// Each entry's detail so far, and its text.
    slots: Vec<Vec<(Detail, String)>>,
    left: usize,
    blob_url: Option<&'b str>,
}

impl Budget<'_> {
    /// Brings the chosen entries up to `detail`, in order, spending at most `share` bytes on each section.
    fn raise(&mut self, detail: Detail, share: usize, is_chosen: &dyn Fn(&Entry<'_>) -> bool) -> anyhow::Result<()> {
        for (section, slots) in self.sections.iter().zip(&mut self.slots) {
            let (mut share, mut misfits) = (share.min(self.left), 0);
            for (entry, slot) in section.entries.iter().zip(slots) {
                let is_next = slot.0 < detail && (detail == Detail::OneLine || slot.0 != Detail::Omitted);
                if misfits == MOST_MISFITS || !is_next || !is_chosen(entry) {
                    continue;
                }
                let (reached, text) = render_to_fit(section, entry, detail, share + slot.1.len(), self.blob_url)?;
                let cost = text.len().saturating_sub(slot.1.len());
                if cost > share {
                    misfits += 1;
                    continue;
                }
                (share, self.left) = (share - cost, self.left - cost);
                *slot = (reached, text);
            }
        }
        Ok(())
    }
}

/// A bundle that does not fit whole shows as many of its parts as do, within a factor of two.
fn render_to_fit(
    section: &Section<'_>,
    entry: &Entry<'_>,
    detail: Detail,
    bytes: usize,
    blob_url: Option<&str>,
) -> anyhow::Result<(Detail, String)> {
    let (Detail::Whole, Entry::Change(bundle @ Change::Bundle(_), report)) = (detail, entry) else {
        return render(section, entry, detail, bytes, blob_url);
    };
    let mut allowed = bytes;
    loop {
        let is_last = allowed / BYTES_A_LINE <= TRIMMED_LINES;
        let mut room = room_for(detail, allowed, blob_url);
        let view = bundle.view(report, &mut room);
        // Its names alone can rule it out, which spares the template.
        let names = view.parts.iter().flat_map(|part| &part.members).flat_map(|names| names.pieces());
        let fewest_bytes: usize = names.map(|(_, text)| text.len()).sum();
        if is_last || fewest_bytes <= bytes {
            let text = render_change(section, bundle, view)?;
            if is_last || text.len() <= bytes {
                return Ok((reached(&room), text));
            }
        }
        allowed /= 2;
    }
}

fn room_for(detail: Detail, bytes: usize, blob_url: Option<&str>) -> Room<'_> {
    let mut room = if detail == Detail::Whole {
        Room::new((bytes / BYTES_A_LINE).max(TRIMMED_LINES), (bytes / 4).max(300))
    } else {
        Room::new(TRIMMED_LINES, 300)
    };
    room.blob_url = blob_url;
    room
}

/// A short entry is whole when trimmed.
fn reached(room: &Room<'_>) -> Detail {
    if room.exceeded { Detail::Trimmed } else { Detail::Whole }
}

/// The entry's text, and the detail that it reached.
fn render(
    section: &Section<'_>,
    entry: &Entry<'_>,
    detail: Detail,
    bytes: usize,
    blob_url: Option<&str>,
) -> anyhow::Result<(Detail, String)> {
    let mut room = room_for(detail, bytes, blob_url);
    let text = match entry {
        Entry::Line(line) => {
            templates::render("line", &json!({"line": line, "quoted": section.kind.heading().is_none()}))?
        }
        Entry::Row(row) => templates::render("row", row)?,
        Entry::Change(group, _) if detail == Detail::OneLine => {
            return Ok((detail, templates::render("change-line", &group.summary(&room))?));
        }
        Entry::Cause(blamed) if detail == Detail::OneLine => {
            return Ok((detail, templates::render("cause-line", &blamed.summary())?));
        }
        Entry::Change(group, report) => render_change(section, group, group.view(report, &mut room))?,
        Entry::Cause(blamed) => {
            let open = section.kind == Kind::Suspected && section.entries.len() <= 2;
            templates::render("cause", &Folding { open, entry: blamed.view(&mut room) })?
        }
    };
    Ok((reached(&room), text))
}

fn render_change(section: &Section<'_>, group: &Change<'_>, mut change: ChangeView) -> anyhow::Result<String> {
    let is_few = section.entries.len() <= MOST_OPEN_ENTRIES;
    change.open = is_few && !group.first().verdict.is_noise() && is_worth_opening(&change);
    let has_few_parts = change.parts.len() <= MOST_OPEN_PARTS && change.code.is_empty();
    change.parts.iter_mut().for_each(|part| part.open = has_few_parts && is_worth_opening(part));
    templates::render(if change.parts.is_empty() { "change" } else { "bundle" }, &change)
}

/// Whether an entry is worth the room that it takes when unfolded.
fn is_worth_opening(change: &ChangeView) -> bool {
    let is_edit = matches!(change.action, Action::Update | Action::Replace | Action::Unknown);
    let addresses = change.members.iter().flat_map(|names| names.pieces()).filter(|(is_code, _)| *is_code).count();
    let lines = change.diff.len() + change.code.len() + 2 * change.parts.len() + addresses;
    (is_edit || !change.code.is_empty()) && lines <= MOST_OPEN_LINES
}

#[derive(Serialize)]
struct Folding<T> {
    open: bool,
    #[serde(flatten)]
    entry: T,
}
