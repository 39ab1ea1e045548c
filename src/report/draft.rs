//! A rule file to start from, with one resource's redacted diff as its example.

use anyhow::{Context, Result, ensure};
use regex::Regex;
use toml::{Table, Value as Toml};

use super::{Attribute, build};
use crate::classify::{Inputs, Triage};
use crate::plan::path::{AttrPath, Step};
use crate::plan::{Action, UNKNOWN};

const NULL: &str = "(null)";

pub(crate) fn draft_rule(inputs: Inputs<'_>, triage: &Triage, address: &str) -> Result<String> {
    let finding = triage.findings.iter().find(|finding| inputs.plan[finding.change].address == address);
    let finding = finding.with_context(|| format!("the plan does not change {address}"))?;
    let resource = &inputs.plan[finding.change];
    let report = build(
        "",
        inputs,
        Triage { findings: vec![finding.clone()], causes: triage.causes.clone(), ..Triage::default() },
    );
    let shown =
        report.resources().flat_map(|it| &it.attributes).filter(|it| it.verdict.is_some() && it.after != UNKNOWN);
    // A path that redaction has altered is no leaf's, and so is left out.
    let leaf_path =
        |it: &Attribute| finding.leaves.iter().map(|judged| &judged.leaf.path).find(|path| path.to_string() == it.path);
    let diffs: Vec<_> = shown.filter_map(|attribute| Some((leaf_path(attribute)?, attribute))).collect();
    let has_two_sides = matches!(resource.change.action, Action::Update | Action::Replace { .. });
    ensure!(
        has_two_sides && !diffs.is_empty(),
        "a rule matches known values of an update or a replacement, and {address} has none"
    );

    let (kind, name) = (resource.resource_type.as_str(), diffs[0].0.root());
    let (id, title) = (format!("{kind}-{name}").replace('_', "-"), format!("`{name}` of `{kind}` never settles"));
    let matches: Vec<_> = diffs.iter().map(|(path, attribute)| matcher(path, attribute)).collect();
    let [before, after] =
        [false, true].map(|is_after| side(&diffs, |it| value(if is_after { &it.after } else { &it.before })));
    let (edited, live) = (side(&diffs, |_| "another value".into()), before.clone());
    let head = format!("# Save it as {id}.toml, and test it with `plan-triage explain --check`.");
    let table =
        |entries: Vec<(&str, Toml)>| Toml::Table(entries.into_iter().map(|(key, it)| (key.to_owned(), it)).collect());
    let fix = vec![
        ("kind", "config".into()),
        ("edit", "mirror".into()),
        ("text", "Write the value as the service returns it.".into()),
    ];
    let about = "Put here the real edit that comes closest to the example.";
    let rule = table(vec![
        ("id", id.into()),
        ("title", title.into()),
        ("explanation", "Say what the service does to the value.".into()),
        ("links", Toml::Array(Vec::new())),
        ("types", vec![kind].into()),
        ("match", matches.into()),
        ("fixes", vec![table(fix)].into()),
        ("examples", vec![table(vec![("before", before), ("after", after)])].into()),
        ("lookalikes", vec![table(vec![("about", about.into()), ("before", live), ("after", edited)])].into()),
    ]);
    Ok(format!("{head}\n{}", toml::to_string(&rule)?))
}

/// It matches these very values, where they are plain.
fn matcher(path: &AttrPath, attribute: &Attribute) -> Table {
    let index = Regex::new(r"\[[0-9]+\]").expect("the pattern is valid");
    let pattern = index.replace_all(&path.to_string(), "[*]").into_owned();
    let mut matcher =
        Table::from_iter([("paths".to_owned(), vec![pattern].into()), ("strength".to_owned(), "suspected".into())]);
    for (name, side) in [("before", &attribute.before), ("after", &attribute.after)] {
        if !side.is_array() && !side.is_object() {
            matcher.insert(name.to_owned(), value(side));
        }
    }
    matcher
}

fn side(diffs: &[(&AttrPath, &Attribute)], of: impl Fn(&Attribute) -> Toml) -> Toml {
    let mut whole = Toml::Table(Table::new());
    for (path, attribute) in diffs {
        *path.0.iter().fold(&mut whole, slot) = of(attribute);
    }
    whole
}

fn slot<'t>(outer: &'t mut Toml, step: &Step) -> &'t mut Toml {
    let empty = || Toml::Table(Table::new());
    if matches!(step, Step::Index(_)) && !outer.is_array() {
        *outer = Toml::Array(Vec::new());
    }
    match (outer, step) {
        (Toml::Array(items), Step::Index(at)) => {
            items.resize_with(items.len().max(at + 1), empty);
            &mut items[*at]
        }
        (Toml::Table(entries), Step::Key(key)) => entries.entry(key).or_insert_with(empty),
        (other, _) => other,
    }
}

fn value(json: &serde_json::Value) -> Toml {
    use serde_json::Value as Json;
    match json {
        Json::Null => NULL.into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Toml::from),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Toml::Array(items.iter().map(value).collect()),
        Json::Object(entries) => Toml::Table(entries.iter().map(|(key, item)| (key.clone(), value(item))).collect()),
    }
}
