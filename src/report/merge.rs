//! Several reports to one.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::{Cause, Location, Report, cause_id};

/// What makes causes in different stacks the same. A known issue is one cause wherever it shows.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Rule(String, String),
    Other(String, String, Option<Location>),
}

impl Identity {
    fn of(cause: &Cause) -> Self {
        match &cause.rule {
            Some(rule) => Self::Rule(rule.clone(), cause.title.clone()),
            None => Self::Other(cause.title.clone(), cause.explanation.clone(), cause.location.clone()),
        }
    }
}

impl Report {
    /// Joins reports, in order. Causes are numbered afresh, and one that several stacks share appears once.
    pub(crate) fn merge(reports: Vec<Self>) -> Self {
        let (mut plans, mut causes, mut alerts) = (Vec::new(), Vec::<Cause>::new(), Vec::new());
        let mut positions = HashMap::default();
        for mut report in reports {
            let mut ids = HashMap::default();
            let mut seen = HashMap::<_, usize>::default();
            for cause in report.causes {
                // Causes that one report tells apart stay apart.
                let identity = Identity::of(&cause);
                let nth = *seen.entry(identity.clone()).and_modify(|nth| *nth += 1).or_default();
                let position = *positions.entry((identity, nth)).or_insert(causes.len());
                ids.insert(cause.id.clone(), cause_id(position));
                match causes.get_mut(position) {
                    Some(known) => known.absorb(cause),
                    None => causes.push(Cause { id: cause_id(position), ..cause }),
                }
            }
            let renumber = |id: &mut String| ids.get(id).map(|new| id.clone_from(new)).is_some();
            for plan in &mut report.plans {
                for resource in plan.resources.iter_mut().chain(&mut plan.outside_changes) {
                    resource.causes.retain_mut(renumber);
                    for attribute in &mut resource.attributes {
                        attribute.cause.take_if(|id| !renumber(id));
                    }
                }
            }
            plans.append(&mut report.plans);
            alerts.append(&mut report.alerts);
        }
        Self { alerts, ..Self::new(plans, causes) }.without_repeats()
    }

    /// The same for reports that were built or read here, of which a lone one needs no new numbers.
    pub(crate) fn join(reports: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(reports).map_or_else(Self::merge, |[only]| only.without_repeats())
    }

    fn without_repeats(mut self) -> Self {
        for cause in &mut self.causes {
            keep_first(&mut cause.evidence);
            keep_first(&mut cause.fixes);
        }
        keep_first(&mut self.alerts);
        self
    }
}

impl Cause {
    fn absorb(&mut self, other: Self) {
        self.evidence.extend(other.evidence);
        self.survived_applies = self.survived_applies.max(other.survived_applies);
        for fix in other.fixes {
            // The same advice for another stack's files adds to the patch.
            let same = self.fixes.iter_mut().find(|known| {
                (known.kind, known.safe, &known.text, &known.hcl) == (fix.kind, fix.safe, &fix.text, &fix.hcl)
            });
            match (same.and_then(|known| known.patch.as_mut()), &fix.patch) {
                (Some(known), Some(patch)) if !known.contains(patch) => known.push_str(patch),
                (Some(_), _) => {}
                (None, _) => self.fixes.push(fix),
            }
        }
    }
}

fn keep_first<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    let mut seen = HashSet::default();
    items.retain(|item| seen.insert(item.clone()));
}
