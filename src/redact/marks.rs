//! Gathers every value that a plan says is secret.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::copies::{Copies, Outline, is_common, is_document};
use super::names;
use crate::equivalence::empty::is_empty;
use crate::plan::address::Address;
use crate::plan::configuration::ModuleConfig;
use crate::plan::path::{AttrPath, Mask, Step};
use crate::plan::pattern::PathPattern;
use crate::plan::{Change, Plan, Raw, ResourceChange};
use crate::{json, schema};

/// A resource with more marked documents than this, and more unmarked ones, has all of them masked.
const MOST_DOCUMENTS: usize = 64;

/// Terraform writes marks into its JSON from 0.15 on.
pub(crate) fn lacks_marks(plan: &Plan) -> bool {
    let minor = plan.terraform_version.as_deref().and_then(|version| version.strip_prefix("0.")?.split('.').next());
    !plan.from_text && minor.and_then(|minor| minor.parse::<u32>().ok()).is_some_and(|minor| minor < 15)
}

/// What either side marks.
pub(crate) fn of_change(change: &Change) -> Mask {
    change.before_sensitive.mask().union(change.after_sensitive.mask())
}

/// What the provider would have marked, had Terraform written marks.
fn of_schema(resource: &ResourceChange) -> Mask {
    let sides = [&resource.change.before, &resource.change.after].map(|side| side.parse().unwrap_or_default());
    let is_secret = |path: &AttrPath| schema::facts(&resource.resource_type, path).is_some_and(|it| it.is_secret);
    sides.iter().flat_map(|side| PathPattern::everything().find(side)).filter(is_secret).collect()
}

pub(crate) fn of_output(plan: &Plan, name: &str, change: &Change) -> Mask {
    let declared = plan.configuration.root_module.outputs.get(name).is_some_and(|output| output.sensitive);
    if declared { Mask::whole() } else { of_change(change) }
}

/// What is known to be secret in the plans of a run.
#[derive(Default)]
pub(super) struct Marked {
    pub(super) copies: Copies,
    /// By address, the marked values that are too common to search the whole plan for, and their paths. They stay
    /// for the whole run, and text takes far less memory.
    pub(super) common_values: HashMap<String, Vec<(AttrPath, Raw)>>,
    /// By address, the unmarked places that hold a marked document in another layout.
    pub(super) repeats: HashMap<String, Vec<AttrPath>>,
}

/// Adds one plan's secrets.
pub(super) struct Gatherer<'m, 'p> {
    marked: &'m mut Marked,
    /// What was last read under each address. An unchanged resource's values appear three times.
    read: HashMap<&'p str, (&'p str, Mask)>,
    by_name: bool,
}

impl<'m, 'p> Gatherer<'m, 'p> {
    pub(super) fn gather(plan: &'p Plan, into: &'m mut Marked) {
        let mut marked = Self { marked: into, read: HashMap::default(), by_name: lacks_marks(plan) };
        for resource in plan.changes.iter().chain(&plan.drift) {
            let mut mask = of_change(&resource.change).union(names::payloads_of(&resource.resource_type));
            if marked.by_name {
                mask = mask.union(of_schema(resource));
            }
            marked.add(&resource.address, &resource.change.before, &mask);
            marked.add(&resource.address, &resource.change.after, &mask);
        }
        for resource in plan.sensitive_state.iter().chain(&plan.lookups) {
            let implied = Address::parse(&resource.address).map(|it| names::payloads_of(&it.resource_type));
            let mask = resource.sensitive_values.mask().union(implied.unwrap_or_default());
            marked.add(&resource.address, &resource.values, &mask);
        }
        for (name, change) in &plan.outputs {
            let mask = of_output(plan, name, change);
            marked.add(name, &change.before, &mask);
            marked.add(name, &change.after, &mask);
        }
        marked.add_variables(&plan.configuration.root_module, &|name| plan.variables.get(name));
        plan.variables.iter().for_each(|(name, value)| marked.add_named(value, names::is_secret(name)));
    }

    fn add(&mut self, address: &'p str, values: &'p Raw, mask: &Mask) {
        if self.by_name {
            self.add_named(&values.parse().unwrap_or_default(), false);
        }
        let is_repeat = |(text, marked): &(&str, Mask)| *text == values.text() && marked == mask;
        if mask.is_empty() || self.read.get(address).is_some_and(is_repeat) {
            return;
        }
        self.read.insert(address, (values.text(), mask.clone()));
        let Ok(secrets) = marked_values(values, mask) else {
            return self.marked.copies.add_unparsed(values.text());
        };
        self.add_repeats(address, values, mask, secrets.iter().map(|(_, value)| value));
        for (path, value) in secrets {
            self.marked.copies.add_value(&value);
            if !is_empty(&value) && value.as_str().is_none_or(is_common) {
                self.marked
                    .common_values
                    .entry(address.to_owned())
                    .or_default()
                    .push((path.clone(), Raw::owned(&value)));
            }
        }
    }

    /// Helm repeats marked YAML as unmarked JSON. Everyday words give that away only inside the one resource.
    fn add_repeats<'v>(&mut self, address: &str, values: &Raw, mask: &Mask, secrets: impl Iterator<Item = &'v Value>) {
        let mut marked = Vec::new();
        secrets.for_each(|secret| documents(secret, &mut AttrPath::default(), &mut marked));
        if marked.is_empty() {
            return;
        }
        let outlines: Vec<_> = marked.iter().map(|(_, document)| Outline::of(document)).collect();
        let (values, mut unmarked) = (values.parse().unwrap_or_default(), Vec::new());
        documents(&values, &mut AttrPath::default(), &mut unmarked);
        unmarked.retain(|(path, _)| !mask.covers(path));
        let too_many = outlines.len().min(unmarked.len()) > MOST_DOCUMENTS;
        for (path, document) in unmarked {
            let outline = Outline::of(document);
            if too_many || outlines.iter().any(|marked| marked.is_in(&outline)) {
                self.marked.copies.add(document);
                self.marked.repeats.entry(address.to_owned()).or_default().push(path);
            }
        }
    }

    fn add_named(&mut self, value: &Value, secret: bool) {
        match value {
            Value::String(text) if secret && !names::is_innocent(text) => self.marked.copies.add_value(value),
            Value::Array(items) => items.iter().for_each(|item| self.add_named(item, secret)),
            Value::Object(object) => object.iter().for_each(|(key, it)| self.add_named(it, names::guards(key, secret))),
            _ => {}
        }
    }

    fn add_variables<'v>(&mut self, module: &'v ModuleConfig, given: &dyn Fn(&str) -> Option<&'v Value>) {
        for (name, variable) in &module.variables {
            for value in given(name).into_iter().chain([&variable.default]) {
                if variable.sensitive {
                    self.marked.copies.add_value(value);
                } else {
                    self.add_named(value, names::is_secret(name));
                }
            }
        }
        for call in module.module_calls.values() {
            self.add_variables(&call.module, &|name| call.expressions.get(name)?.get("constant_value"));
        }
    }
}

/// The strings in a value that are documents, other than PEM.
fn documents<'v>(value: &'v Value, path: &mut AttrPath, found: &mut Vec<(AttrPath, &'v str)>) {
    let mut visit = |step, child| {
        path.0.push(step);
        documents(child, path, found);
        path.0.pop();
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| visit(Step::Index(at), item)),
        Value::Object(object) => object.iter().for_each(|(key, item)| visit(Step::Key(key.clone()), item)),
        Value::String(text) if !text.starts_with("-----BEGIN") && is_document(text) => found.push((path.clone(), text)),
        _ => {}
    }
}

/// Parses only the attributes that hold a mark.
fn marked_values<'m>(values: &Raw, mask: &'m Mask) -> serde_json::Result<Vec<(&'m AttrPath, Value)>> {
    let attributes: HashSet<_> = mask.paths().iter().map(AttrPath::root).collect();
    let marked = json::parse_only(values.text(), &|name| mask.is_whole() || attributes.contains(name))?.value;
    Ok(mask.paths().iter().map(|path| (path, path.get(&marked).clone())).collect())
}
