//! The rules in `knowledge/`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use crate::config::{Config, rule_files};
use crate::files::Overlay;
use crate::knowledge::explain::joined;
use crate::knowledge::{Knowledge, Rule, Subject};
use crate::plan::leaves::Values;
use crate::plan::path::AttrPath;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn knowledge() -> Knowledge {
    Knowledge::load(&Config::default()).unwrap()
}

#[test]
fn every_file_is_embedded_under_its_id_and_types() {
    let knowledge = knowledge();
    let ids: BTreeSet<_> = knowledge.entries().iter().map(|entry| &entry.id).collect();
    assert_eq!(ids.len(), rule_files(&Overlay::default(), &Path::new(ROOT).join("knowledge")).unwrap().len());
    for entry in knowledge.entries() {
        let rule = entry.rule().unwrap();
        assert_eq!(rule.id, entry.id);
        assert!(rule.links.iter().all(|link| link.starts_with("https://")), "{}", rule.id);
        assert!(rule.matchers.is_empty() || !rule.links.is_empty(), "{} cites no source", rule.id);
        assert_eq!(joined(rule.type_globs()), joined(entry.types.iter()), "{}", rule.id);
    }
}

#[test]
fn a_rule_loses_nothing_but_its_examples_when_it_is_read_to_judge_by() {
    for entry in knowledge().entries() {
        let whole = Arc::into_inner(entry.with_examples().unwrap()).unwrap();
        assert!(!whole.examples.is_empty(), "{}", entry.id);
        let rest = Rule { examples: Vec::new(), lookalikes: Vec::new(), ..whole };
        assert_eq!(format!("{:?}", entry.rule().unwrap()), format!("{rest:?}"));
    }
}

#[test]
fn a_sensitive_map_is_explained_by_its_parts_and_named_as_a_whole() {
    let explain = |team: &str| {
        let before = json!({"tags": {"hidden-link:x": "Resource", "team": "a"}});
        let after_sensitive = [AttrPath::attribute("tags")].into_iter().collect();
        let values = Values { before, after: json!({"tags": {"team": team}}), after_sensitive, ..Values::default() };
        let leaves = values.leaves();
        let subject = Subject {
            resource_type: "azurerm_x",
            provider_version: None,
            values: &values,
            leaves: &leaves,
            from_text: false,
        };
        knowledge().explain(&subject).remove(0).map(|found| found.path.to_string())
    };
    assert_eq!(explain("a").as_deref(), Some("tags"));
    assert_eq!(explain("b"), None);
}
