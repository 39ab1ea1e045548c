//! The value of a resource or data source, as others see it.

use std::rc::Rc;

use serde_json::Value;

use super::{Predictor, aws, part};
use crate::classify::{Finding, JudgedLeaf};
use crate::knowledge::{Read, TRAITS};
use crate::plan::address::Address;
use crate::plan::leaves::Values;
use crate::plan::path::{AttrPath, Mask, Step};
use crate::plan::{Action, ChangeId, LookupId, Mode};
use crate::schema;
use crate::source::eval::{Data, Entries, Mark, Val};
use crate::source::graph::Instance;
use crate::source::names::Objects;
use crate::verdict::{CauseId, Verdict};

impl Objects for Predictor<'_, '_> {
    fn object(&self, instance: Instance) -> Option<Val> {
        let change = match instance {
            Instance::Lookup(lookup) => return self.lookup(lookup),
            Instance::Change(change) => change,
        };
        let resource = &self.cx.plan[change];
        let object = match (resource.mode, &resource.change.action) {
            (_, Action::NoOp) => Val::from(&resource.change.after.parse().ok()?),
            (Mode::Data, _) => self.deferred_read(change, &Values::of(&resource.change).ok()?),
            (Mode::Managed, _) => match self.cx.finding(change).map(|it| (it, Values::of(&resource.change))) {
                Some((finding, Ok(values))) => self.pending(finding, &values),
                // A circle of references, as a summary can seem to have.
                None if self.cx.judged.is_begun(change) => return None,
                _ => return Some(Val::abandoned()),
            },
        };
        let is_list = |path: &AttrPath| schema::facts(&resource.resource_type, path).is_some_and(|facts| facts.is_list);
        let object = if resource.mode == Mode::Managed { object.with_lists(&is_list) } else { object };
        let object = object.marked(&resource.change.after_sensitive.mask(), Mark::Sensitive);
        // A text plan leaves attributes out, so a missing one is no error.
        Some(match &object.data {
            Data::Map(entries) if self.cx.plan.from_text => {
                Val::from(Data::Block(Rc::clone(entries))).with(object.own_marks())
            }
            _ => object,
        })
    }

    fn variable(&self, name: &str) -> Option<Val> {
        self.cx.plan.variable(name)
    }
}

impl Predictor<'_, '_> {
    fn lookup(&self, lookup: LookupId) -> Option<Val> {
        let state = &self.cx.plan[lookup];
        let kind = self.cx.graph.lookup_place(lookup)?.resource_type();
        let volatile = TRAITS.volatile_lookups.get(kind).into_iter().flatten();
        let object = volatile.fold(Val::from(&state.values.parse().ok()?), |object, name| {
            object.update(&[Step::Key(name.clone())], |_| Val::unknown().with(&[Mark::VolatileLookup { lookup }]))
        });
        Some(object.marked(&state.sensitive_values.mask(), Mark::Sensitive))
    }

    /// The planned object with each unknown replaced by what its block evaluates to.
    fn filled(&self, change: ChangeId, values: &Values) -> Val {
        let mut arguments = std::collections::HashMap::new();
        values.unknown.paths().iter().fold(Val::from(&values.after), |object, path| {
            let argument = arguments.entry(path.root()).or_insert_with(|| self.argument(change, values, path.root()));
            let predicted = argument.clone().map(|argument| part(argument, values, path));
            // Null in the configuration leaves the value to the provider.
            let settled = |value: &Val| !matches!(value.data, Data::Unset | Data::Null | Data::Error);
            object.update(&path.0, |_| predicted.filter(settled).unwrap_or_else(Val::unknown))
        })
    }

    fn pending(&self, finding: &Finding, values: &Values) -> Val {
        let change = finding.change;
        let mut object = self.filled(change, values);
        for judged in &finding.leaves {
            object = object.update(&judged.leaf.path.0, |planned| self.future(finding, judged, planned));
        }
        for name in values.unknown.paths().iter().map(AttrPath::root) {
            if let Some(argument) = TRAITS.copied_from(&self.cx.plan[change].resource_type, name) {
                let copy = object
                    .get(&argument.into())
                    .marked(&values.after_sensitive.under(&AttrPath::attribute(argument)), Mark::Sensitive);
                object = object.update(&[Step::Key(name.to_owned())], |_| copy);
            }
        }
        object.marked(&values.unknown, Mark::Through { change })
    }

    /// Noise keeps its exact old value. What really changes has none to keep.
    fn future(&self, finding: &Finding, judged: &JudgedLeaf, planned: Val) -> Val {
        let JudgedLeaf { leaf, verdict, cause, .. } = judged;
        let change = finding.change;
        let is_unknown = !leaf.unknown.is_empty();
        let old = |causes: &[CauseId], verdict: Verdict| {
            let marks: Vec<_> = causes.iter().map(|cause| Mark::Noise { cause: *cause, verdict, change }).collect();
            let secrecy = if leaf.sensitive == Mask::default() { &[][..] } else { &[Mark::Sensitive] };
            Val::from(&leaf.before).with(&marks).with(secrecy)
        };
        let is_created = self.cx.plan[change].change.action == Action::Create;
        match (*verdict, *cause) {
            (Some(verdict), Some(cause)) if verdict.is_noise() && (is_unknown || self.cx.causes.is_volatile(cause)) => {
                old(&[cause], verdict)
            }
            (None, _) if is_unknown && finding.verdict.is_noise() && !is_created => {
                old(&finding.causes, finding.verdict)
            }
            (Some(Verdict::Perpetual | Verdict::Suspected) | None, _) if !is_unknown => planned,
            _ => without_forms(&planned).with(&[Mark::Changed { change }]),
        }
    }

    /// Noise explains why a read is deferred, not what it will return.
    fn deferred_read(&self, change: ChangeId, values: &Values) -> Val {
        let resource = &self.cx.plan[change];
        let arguments = self.filled(change, values);
        let inputs = Val::unknown().derived_from([&arguments]);
        let read = TRAITS.predictable_reads.get(resource.resource_type.as_str());
        let results = read.map(|read| aws::results(self, *read, change, &arguments)).unwrap_or_default();
        let answered =
            self.answered_elsewhere(change, &arguments, read.is_some_and(|read| !matches!(read, Read::Policy)));
        let previous = self
            .cx
            .inputs
            .source
            .zip(Address::parse(&resource.address))
            .and_then(|(source, address)| source.previous_read(&address));
        let rereads_the_same = self.rereads_the_same(change);
        values.unknown.paths().iter().fold(arguments, |object, path| {
            object.update(&path.0, |argument| {
                let is_result =
                    path.0.len() == 1 && matches!(argument.data, Data::Unknown) && argument.own_marks().is_empty();
                let worked_out = results.get(path.root()).filter(|_| is_result);
                let remembered =
                    previous.map(|previous| path.get(previous)).filter(|value| is_result && **value != Value::Null);
                let result = match (worked_out, remembered, rereads_the_same) {
                    (Some(value), ..) if value.is_concrete() => value.clone(),
                    (.., Some(false)) if is_result => Val::unknown().with(&[Mark::Changed { change }]),
                    (Some(_), Some(value), Some(true)) => value.into(),
                    _ if is_result && let Some(answer) = &answered => answer.get(&path.root().into()),
                    (Some(value), ..) => value.clone(),
                    _ => argument,
                };
                result.with(if is_result { inputs.own_marks() } else { &[] }).with(&[Mark::Deferred { change }])
            })
        })
    }

    /// What the same look-up, through the same provider, returned while planning. Unless it `is_stable`, what the read
    /// waits for may alter that.
    fn answered_elsewhere(&self, read: ChangeId, arguments: &Val, is_stable: bool) -> Option<Val> {
        const MOST_CANDIDATES: usize = 32;
        let place = self.cx.graph.place(read)?;
        let (block, provider) = (place.block()?, &place.config()?.provider_config_key);
        let mut candidates = self.cx.graph.lookups_of(place.resource_type()).iter().take(MOST_CANDIDATES);
        candidates.find_map(|lookup| {
            let other = self.cx.graph.lookup_place(*lookup)?;
            let (theirs, _) = other.block().zip(other.config().filter(|it| it.provider_config_key == *provider))?;
            let has_blocks = !block.blocks.is_empty() || !theirs.blocks.is_empty();
            let answer = self.lookup(*lookup).filter(|_| !has_blocks)?;
            let names = block.attributes.iter().chain(&theirs.attributes).map(|it| it.name.as_str());
            let is_same = |name: &str| {
                let [own, theirs] = [arguments, &answer].map(|it| it.get(&name.into()).to_json());
                own.is_some() && own == theirs
            };
            let is_twin =
                names.filter(|name| !["count", "depends_on", "for_each", "provider"].contains(name)).all(is_same);
            is_twin.then(|| answer.with(if is_stable { &[] } else { &[Mark::Guess] }))
        })
    }

    /// Whether a data source has the arguments and the provider that it had in the baseline, where that is certain.
    fn rereads_the_same(&self, change: ChangeId) -> Option<bool> {
        let [then, now] = self.cx.arguments_then_and_now()?;
        let address = self.cx.graph.place(change)?.qualified();
        let pairs = [(&then.lookups, &now.lookups), (&then.providers, &now.providers)]
            .map(|(then, now)| then.get(&address).zip(now.get(&address)));
        if pairs.iter().flatten().any(|(then, now)| then != now) {
            return Some(false);
        }
        pairs.iter().all(|pair| pair.is_some_and(|(_, now)| now.complete)).then_some(true)
    }
}

/// A clock that really changes must not match the old one by form.
fn without_forms(value: &Val) -> Val {
    match &value.data {
        _ if value.is_concrete() => value.clone(),
        Data::Map(entries) => {
            Val::from(entries.iter().map(|(key, item)| (key.clone(), without_forms(item))).collect::<Entries>())
                .with(value.own_marks())
        }
        _ => Val::unknown().derived_from([value]),
    }
}
