//! No cycle can form between top-level modules, because each imports only those before it.
#![allow(clippy::unwrap_used)]

use std::path::Path;

const LAYERS: [&str; 20] = [
    "verdict",
    "threads",
    "files",
    "json",
    "equivalence",
    "plan",
    "config",
    "schema",
    "redact",
    "source",
    "origin",
    "snapshot",
    "baseline",
    "knowledge",
    "classify",
    "fix",
    "report",
    "run",
    "github",
    "cli",
];

#[test]
fn a_module_imports_only_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = regex::Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    let word = regex::Regex::new(r"\w+").unwrap();
    let rank = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    let mut backwards = Vec::new();
    for entry in walkdir::WalkDir::new(&source) {
        let file = entry.unwrap().into_path();
        let name = file.strip_prefix(&source).unwrap().to_str().unwrap();
        // A test may look at its module through a later one.
        if !name.ends_with(".rs") || name.contains("tests") || ["lib.rs", "main.rs"].contains(&name) {
            continue;
        }
        let own = rank(name.split(['/', '.']).next().unwrap()).unwrap_or_else(|| panic!("{name} is in no layer"));
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let imported = import.find_iter(code).flat_map(|found| word.find_iter(found.as_str()));
        let later = imported.filter(|module| rank(module.as_str()) > Some(own));
        backwards.extend(later.map(|module| format!("{name} imports {}", module.as_str())));
    }
    assert!(backwards.is_empty(), "{backwards:#?}");
}
