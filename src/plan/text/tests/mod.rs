mod agreement;
mod fuzz;
mod logs;
mod secrets;
mod values;

use std::path::Path;

use crate::plan::leaves::Values;
use crate::plan::{Action, Plan};

/// Each fixture's name, its text plan, and the JSON of the same plan.
fn fixtures() -> Vec<(String, String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/inputs/text");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut texts: Vec<_> = files.filter(|file| file.extension().unwrap() == "txt").collect();
    texts.sort();
    assert!(!texts.is_empty());
    let read = |file: &Path| std::fs::read_to_string(file).unwrap();
    let name = |file: &Path| file.file_stem().unwrap().display().to_string();
    texts.iter().map(|file| (name(file), read(file), read(&file.with_extension("json")))).collect()
}

#[track_caller]
fn plan(text: &str) -> Plan {
    let [(_, plan)] = super::read(&[text], 0).unwrap().try_into().unwrap();
    plan
}

fn actions(plan: &Plan) -> Vec<(&str, Action)> {
    plan.changes.iter().map(|resource| (&*resource.address, resource.change.action.clone())).collect()
}

/// The text of an update with this body.
fn update(body: &str) -> String {
    format!("  # t.n will be updated in-place\n  ~ resource \"t\" \"n\" {{{body}\n    }}\n")
}

#[track_caller]
fn values(body: &str) -> Values {
    let plan = plan(&update(body));
    assert_eq!(actions(&plan), [("t.n", Action::Update)]);
    Values::of(&plan.changes[0].change).unwrap()
}
