//! One resource, and one of its changed values, while they are being judged.

use std::cell::{OnceCell, RefCell};
use std::ops::Deref;

use foldhash::HashMap;
use serde_json::Value;

use super::Site;
use super::context::Cx;
use crate::knowledge::{Match, TRAITS};
use crate::plan::leaves::{Leaf, Values};
use crate::plan::path::{AttrPath, Step};
use crate::plan::{ChangeId, ResourceChange};
use crate::source::eval::Val;
use crate::source::graph::Place;
use crate::source::syntax::Block;

pub(super) struct Case<'c, 'e> {
    pub(super) change: ChangeId,
    pub(super) resource: &'e ResourceChange,
    pub(super) place: Option<&'c Place<'e>>,
    pub(super) values: &'c Values,
    /// The refresh's record, if it found the resource changed.
    pub(super) refresh: Option<&'e ResourceChange>,
    last_applied: OnceCell<Option<Value>>,
    /// Evaluated arguments, by name.
    pub(super) arguments: RefCell<HashMap<String, Option<Val>>>,
}

/// A changed value, with what the rules make of it.
pub(super) struct Subject<'s> {
    pub(super) leaf: &'s Leaf,
    pub(super) found: Option<&'s Match>,
    predicted: OnceCell<Option<Val>>,
}

impl<'s> Subject<'s> {
    pub(super) fn new(leaf: &'s Leaf, found: Option<&'s Match>) -> Self {
        Self { leaf, found, predicted: OnceCell::new() }
    }

    /// What the configuration gives for it. Several checks ask.
    pub(super) fn predicted<'e>(&self, cx: &Cx<'e>, case: &Case<'_, 'e>) -> Option<&Val> {
        self.predicted.get_or_init(|| cx.predictor().leaf(case, &self.path)).as_ref()
    }
}

impl Deref for Subject<'_> {
    type Target = Leaf;

    fn deref(&self) -> &Leaf {
        self.leaf
    }
}

/// Whether the code sets a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Configured {
    Yes,
    No,
    /// There is no configuration, or only the plan's summary, where a dynamic block could set it unseen.
    Unsure,
}

impl<'c, 'e> Case<'c, 'e> {
    pub(super) fn new(cx: &'c Cx<'e>, change: ChangeId, values: &'c Values) -> Self {
        let resource = &cx.plan[change];
        let (place, refresh) = (cx.graph.place(change), cx.refreshes.of(resource));
        Self { change, resource, place, values, refresh, last_applied: OnceCell::new(), arguments: RefCell::default() }
    }

    /// With the result of [`Self::last_applied`], if that is known already.
    pub(super) fn knowing(self, last_applied: Option<Value>) -> Self {
        Self { last_applied: last_applied.map(Some).map_or_else(OnceCell::new, OnceCell::from), ..self }
    }

    pub(super) fn site(&self, path: &AttrPath) -> Site {
        Site { change: self.change, path: path.clone() }
    }

    /// The whole resource as the last apply left it, if that is not how the refresh found it.
    pub(super) fn last_applied(&self) -> Option<&Value> {
        self.last_applied.get_or_init(|| self.refresh?.change.before.parse().ok()).as_ref()
    }

    pub(super) fn is_replaced(&self) -> bool {
        self.resource.change.action.is_replace()
    }

    /// No service stands behind it, so nothing but an edit can change or respell its values.
    pub(super) fn is_routine(&self) -> bool {
        TRAITS.routine.contains(self.resource.resource_type.as_str())
    }

    pub(super) fn is_untyped(&self) -> bool {
        TRAITS.untyped.contains(self.resource.resource_type.as_str())
    }

    /// Whether its block is read from source, and not from the plan's summary.
    pub(super) fn has_source(&self) -> bool {
        self.place.is_some_and(|place| !place.scope.call.module.summary)
    }

    pub(super) fn configured(&self, path: &AttrPath) -> Configured {
        let Some(block) = self.place.and_then(Place::block) else { return Configured::Unsure };
        if sets(block, &path.0) {
            return Configured::Yes;
        }
        let sides = [&self.values.before, &self.values.after].map(|side| &side[path.root()]);
        let may_be_block = sides
            .iter()
            .any(|side| side.is_object() || side.as_array().is_some_and(|items| items.iter().all(Value::is_object)));
        let written = block.nested(path.root()).count();
        let all_written = written > 0
            && path.0.len() == 3
            && !path.get(&self.values.before).is_array()
            && sides[1].as_array().is_some_and(|items| items.len() == written);
        if self.has_source() || !may_be_block || all_written { Configured::No } else { Configured::Unsure }
    }

    pub(super) fn sets(&self, path: &AttrPath) -> bool {
        self.configured(path) == Configured::Yes
    }
}

fn sets(block: &Block, path: &[Step]) -> bool {
    match path {
        [] => true,
        [Step::Index(_), rest @ ..] => sets(block, rest),
        [Step::Key(name), rest @ ..] => {
            let mut bodies = block
                .nested(name)
                .map(|nested| nested.nested("content").next().filter(|_| nested.kind == "dynamic").unwrap_or(nested));
            block.attribute(name).is_some() || bodies.any(|body| sets(body, rest))
        }
    }
}
