//! A text plan says nothing that the JSON of the same plan does not.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{fixtures, plan};
use crate::plan::leaves::{Leaf, Values};
use crate::plan::{Action, HIDDEN_AFTER, HIDDEN_BEFORE, Plan, ResourceChange, json};

fn outline(plan: &Plan) -> BTreeSet<String> {
    let describe = |it: &ResourceChange| {
        // Text shows neither why a resource is forgotten nor, for some values, what forces replacement.
        let reason = it.action_reason.as_ref().filter(|reason| !reason.ends_with("cannot_update"));
        let reason = reason.filter(|_| it.change.action != Action::Forget);
        let what = (&it.address, it.mode, &it.resource_type, &it.deposed, &it.change.action);
        format!("{what:?} {reason:?} {:?} {}", it.previous_address, it.change.importing.is_some())
    };
    let outputs = plan.outputs.iter().filter(|(_, change)| change.action != Action::NoOp);
    let outputs = outputs.map(|(name, change)| format!("output {name} {:?}", change.action));
    plan.changes.iter().map(describe).chain(outputs).collect()
}

fn is_part_of(shown: &Value, whole: &Value) -> bool {
    match (shown, whole) {
        _ if shown.is_null() || shown == HIDDEN_BEFORE || shown == HIDDEN_AFTER => true,
        (Value::Object(shown), Value::Object(_)) => shown.iter().all(|(key, value)| is_part_of(value, &whole[key])),
        (Value::Array(shown), Value::Array(whole)) => {
            shown.iter().all(|item| whole.iter().any(|other| is_part_of(item, other)))
        }
        (Value::String(shown), Value::String(whole)) if shown.starts_with(['{', '[']) => {
            is_part_of(&serde_json::from_str(shown).unwrap(), &serde_json::from_str(whole).unwrap())
        }
        (Value::String(shown), Value::String(whole)) => shown.trim() == whole.trim(),
        _ => shown == whole,
    }
}

/// Terraform does not print a change between `""` and null, and does print a new sensitive mark.
fn changed_attributes(values: &Values) -> BTreeSet<String> {
    let is_blank = |value: &Value| value.is_null() || value == "";
    let printed = |leaf: &Leaf| !(leaf.unknown.is_empty() && is_blank(&leaf.before) && is_blank(&leaf.after));
    let newly_marked = values.after_sensitive.paths().iter().filter(|path| !values.before_sensitive.covers(path));
    let newly_marked = newly_marked.filter(|path| !path.get(&values.before).is_null()).cloned();
    let changed = values.leaves().into_iter().filter(printed).map(|leaf| leaf.path);
    changed.chain(newly_marked).map(|path| path.root().to_owned()).collect()
}

#[test]
fn text_and_json_have_the_same_changes() {
    for (name, text, json) in fixtures() {
        let (text, json) = (plan(&text), json::parse(&json));
        assert_eq!(outline(&text), outline(&json), "{name}");
        assert_eq!((text.errored, text.warnings), (json.errored, Vec::new()), "{name}");
    }
}

#[test]
fn the_values_that_text_shows_are_those_of_the_json() {
    for (name, text, json) in fixtures() {
        let (text, json) = (plan(&text), json::parse(&json));
        for (shown, whole) in [(&text.changes, &json.changes), (&text.drift, &json.drift)] {
            for resource in shown {
                let twin = whole.iter().find(|it| (&it.address, &it.deposed) == (&resource.address, &resource.deposed));
                let [shown, whole] = [resource, twin.unwrap()].map(|it| Values::of(&it.change).unwrap());
                let place = format!("{name}: {}\n{shown:?}", resource.address);
                assert!(is_part_of(&shown.before, &whole.before) && is_part_of(&shown.after, &whole.after), "{place}");
                assert!(shown.unknown.paths().iter().all(|path| whole.unknown.covers(path)), "{place}");
                let forced = |path| whole.replace_paths.iter().any(|forced| forced.overlaps(path));
                assert!(shown.replace_paths.iter().all(forced), "{place}");
                if matches!(resource.change.action, Action::Update | Action::Replace { .. }) {
                    assert_eq!(changed_attributes(&shown), changed_attributes(&whole), "{place}");
                }
            }
        }
    }
}
