//! Verdicts on real plans, and on those plans with one edit planted in them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{fixture, folder, plan_triage};

fn cases() -> Vec<PathBuf> {
    let mut cases: Vec<_> = fs::read_dir(fixture("cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    cases.sort();
    assert!(cases.len() > 30);
    cases
}

/// A copy of a case that a test may edit.
pub(crate) fn copy_of(case: &Path) -> TempDir {
    let files = walkdir::WalkDir::new(case).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let files: Vec<_> = files
        .map(|entry| {
            (entry.path().strip_prefix(case).unwrap().to_str().unwrap().to_owned(), fs::read(entry.path()).unwrap())
        })
        .collect();
    folder(&files.iter().map(|(name, bytes)| (name.as_str(), bytes)).collect::<Vec<_>>())
}

pub(crate) fn report(folder: &Path, arguments: &[&str]) -> Value {
    plan_triage([&["report", "--format", "json", "--fail-on", "never"], arguments].concat())
        .dir(folder)
        .run()
        .exits(0)
        .json()
}

pub(crate) fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Each resource's verdict, followed by its hazards.
pub(crate) fn verdicts(plan: &Value) -> BTreeMap<String, String> {
    let summary = |resource: &Value| {
        let words = [&resource["verdict"]].into_iter().chain(resource["hazards"].as_array().unwrap());
        (
            resource["address"].as_str().unwrap().to_owned(),
            words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(","),
        )
    };
    plan["resources"].as_array().unwrap().iter().map(summary).collect()
}

/// The truth and the expected verdict, by address.
fn labels(case: &Path) -> BTreeMap<String, (String, String)> {
    let label = |line: &str| {
        let [truth, verdict, address] = line.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{line}") };
        (address.to_owned(), (truth.to_owned(), verdict.to_owned()))
    };
    fs::read_to_string(case.join("verdicts.txt")).unwrap().lines().skip(1).map(label).collect()
}

#[test]
fn each_resource_gets_its_verdict_and_each_cause_a_fix() {
    for case in cases() {
        let report = report(&case, &["plan.json"]);
        let expected = labels(&case).into_iter().map(|(address, (_, verdict))| (address, verdict)).collect();
        assert_eq!(verdicts(&report["plans"][0]), expected, "{}", case.display());
        for cause in report["causes"].as_array().unwrap() {
            assert_ne!(cause["fixes"], serde_json::json!([]), "{}: {cause}", case.display());
        }
    }
}

#[test]
fn no_real_change_is_proven_to_be_noise_from_the_plan_alone() {
    for case in cases() {
        let alone = folder(&[("plan.json", fs::read(case.join("plan.json")).unwrap())]);
        let found = verdicts(&report(alone.path(), &["plan.json"])["plans"][0]);
        for (address, (truth, _)) in labels(&case) {
            assert!(truth == "perpetual" || !found[&address].starts_with("perpetual"), "{}: {address}", case.display());
        }
    }
}

/// A small seeded generator, so that a failure can be repeated.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    /// Changes what a value means: another letter or digit, not another spelling.
    fn edit(&mut self, value: &Value) -> Value {
        match value {
            Value::Bool(flag) => (!flag).into(),
            Value::Number(number) => (number.as_i64().unwrap() + 1 + self.roll(9) as i64).into(),
            Value::String(text) => {
                let letters: Vec<_> = text.char_indices().filter(|(_, c)| c.is_ascii_alphanumeric()).collect();
                let Some(&(at, old)) = letters.get(self.roll(letters.len().max(1))) else { return "planted".into() };
                format!("{}{}{}", &text[..at], if old == '7' { '3' } else { '7' }, &text[at + 1..]).into()
            }
            Value::Array(_) => serde_json::json!(["planted"]),
            Value::Object(_) => serde_json::json!({"planted": "planted"}),
            Value::Null => "planted".into(),
        }
    }
}

/// JSON pointers to every known value that holds no other.
fn leaves(value: &Value, unknown: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        _ if *unknown == true => {}
        Value::Object(entries) if !entries.is_empty() => {
            for (key, inner) in entries {
                leaves(inner, &unknown[key], format!("{pointer}/{}", key.replace('/', "~1")), found);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, inner)| leaves(inner, &unknown[at], format!("{pointer}/{at}"), found));
        }
        _ => found.push(pointer),
    }
}

fn proven(case: &Path) -> Vec<String> {
    labels(case)
        .into_iter()
        .filter(|(_, (_, verdict))| verdict.starts_with("perpetual"))
        .map(|(address, _)| address)
        .collect()
}

#[test]
fn an_edit_planted_in_any_leaf_is_never_perpetual() {
    let (mut dice, mut planted, mut hidden) = (Dice(1), 0, Vec::new());
    for case in cases() {
        let (plan, work, proven) = (read_json(&case.join("plan.json")), copy_of(&case), proven(&case));
        let mut edits = BTreeMap::new();
        let mut types_done = Vec::new();
        for (index, resource) in plan["resource_changes"].as_array().unwrap().iter().enumerate() {
            let address = resource["address"].as_str().unwrap();
            // Copies of a module repeat each other.
            let kind = (&resource["type"], &resource["name"]);
            if !proven.iter().any(|it| it == address) || types_done.contains(&kind) {
                continue;
            }
            types_done.push(kind);
            let mut pointers = Vec::new();
            let change = &resource["change"];
            leaves(
                &change["after"],
                &change["after_unknown"],
                format!("/resource_changes/{index}/change/after"),
                &mut pointers,
            );
            for pointer in pointers {
                let mut edited = plan.clone();
                let leaf = edited.pointer_mut(&pointer).unwrap();
                *leaf = dice.edit(leaf);
                let name = format!("edit-{}.json", edits.len());
                let about = format!("{pointer} = {leaf}");
                fs::write(work.path().join(&name), edited.to_string()).unwrap();
                edits.insert(name, (address, about));
            }
        }
        if edits.is_empty() {
            continue;
        }
        for plan in report(work.path(), &["edit-*.json"])["plans"].as_array().unwrap() {
            let (address, about) = &edits[plan["name"].as_str().unwrap()];
            if verdicts(plan)[*address].starts_with("perpetual") {
                hidden.push(format!("{}: {address}: {about}", case.display()));
            }
            planted += 1;
        }
    }
    assert!(hidden.is_empty(), "{hidden:#?}");
    assert!(planted > 500, "{planted}");
}

/// The words of an unknown's old value that the source spells out are edited there, one at a time.
#[test]
fn an_edit_planted_in_the_source_behind_an_unknown_is_never_perpetual() {
    let quoted = regex::Regex::new(r#"[=(] ?"[^"\n]*""#).unwrap();
    let word = regex::Regex::new(r"(^|[^.{\w])([A-Za-z]{3,})\b").unwrap();
    let (mut dice, mut planted) = (Dice(2), 0);
    for name in
        ["volatile-functions", "volatile-tags", "trap-consumer-of-noise", "trap-source-precedence", "mixed-release"]
    {
        let case = fixture("cases").join(name);
        let (plan, proven) = (read_json(&case.join("plan.json")), proven(&case));
        let source = fs::read_to_string(case.join("main.tf")).unwrap();
        let words = quoted
            .find_iter(&source)
            .flat_map(|text| word.captures_iter(text.as_str()))
            .map(|found| found[2].to_owned());
        for spelled in words.collect::<std::collections::BTreeSet<_>>() {
            let whole = regex::Regex::new(&format!(r"\b{spelled}\b")).unwrap();
            let holds_it = |resource: &&Value| {
                let change = &resource["change"];
                let behind_unknown =
                    ["input", "content", "tags"].into_iter().filter(|name| change["after_unknown"][name] == true);
                proven.iter().any(|it| resource["address"] == **it)
                    && behind_unknown.into_iter().any(|name| whole.is_match(&change["before"][name].to_string()))
            };
            let affected: Vec<_> = plan["resource_changes"].as_array().unwrap().iter().filter(holds_it).collect();
            // What the plan itself knows comes from the plan, whatever the source says.
            let mut planned = plan["resource_changes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["change"]["after"]["input"].to_string());
            if affected.is_empty() || planned.any(|input| whole.is_match(&input)) {
                continue;
            }
            let other = dice.edit(&spelled.as_str().into());
            let work = copy_of(&case);
            let edit = |text: &regex::Captures<'_>| whole.replace_all(&text[0], other.as_str().unwrap()).into_owned();
            fs::write(work.path().join("main.tf"), quoted.replace_all(&source, edit).as_bytes()).unwrap();
            let found = verdicts(&report(work.path(), &["plan.json"])["plans"][0]);
            for resource in affected {
                assert!(
                    !found[resource["address"].as_str().unwrap()].starts_with("perpetual"),
                    "{name}: {spelled}: {}",
                    resource["address"]
                );
                planted += 1;
            }
        }
    }
    assert!(planted > 15, "{planted}");
}

#[test]
fn a_chain_leads_from_deferred_reads_to_the_function_behind_them() {
    let work = copy_of(&fixture("cases/trap-policy-beyond-statements"));
    let text = plan_triage(["report", "plan.json", "--fail-on", "never"]).dir(work.path()).run().stdout;
    let chain = text.lines().find(|line| line.contains("deferred by")).unwrap();
    let at = |part| chain.find(part).unwrap_or_else(|| panic!("no {part} in {chain}"));
    assert!(at("depends_on") < at("terraform_data.marker") && at("terraform_data.marker") < at("timestamp()"));
    assert!(chain.ends_with("(main.tf:2)"), "{chain}");
}

#[test]
fn the_demo_has_real_changes_and_the_five_founding_problems() {
    let report = report(Path::new(env!("CARGO_MANIFEST_DIR")), &["examples/demo/plan.json"]);
    let found = verdicts(&report["plans"][0]);
    for (address, expected) in [
        ("aws_sns_topic.legacy", "real"),
        ("module.irsa.aws_iam_openid_connect_provider.irsa[0]", "suspected,wrong-value"),
        ("tls_cert_request.agent", "perpetual,replaces"),
        ("aws_iam_server_certificate.site", "perpetual,replaces"),
        (r#"module.services["search"].module.role.aws_iam_role.this[0]"#, "perpetual"),
        ("aws_msk_cluster.events", "perpetual,apply-fails"),
    ] {
        assert_eq!(found[address], expected, "{address}");
    }
}

#[test]
fn a_dynamic_block_that_the_plan_does_not_list_is_never_assumed_away() {
    let change = serde_json::json!({
        "actions": ["update"],
        "before": {"thumbprint_list": ["ab"], "rule": [{"port": 1}]},
        "after": {"thumbprint_list": ["AB"]},
        "after_unknown": {"rule": true},
    });
    let address = "aws_iam_openid_connect_provider.it";
    let plan = serde_json::json!({
        "resource_changes": [{"address": address, "type": "aws_iam_openid_connect_provider", "change": change}],
        "configuration": {"root_module": {"resources": [
            {"address": address, "expressions": {"rule": [{"port": {"constant_value": 1}}]}},
        ]}},
    });
    let work = folder(&[("plan.json", plan.to_string())]);
    assert_eq!(verdicts(&report(work.path(), &["plan.json"])["plans"][0])[address], "suspected");
}

/// Large enough to be read, prepared and redacted on several threads.
#[test]
fn every_copy_in_a_large_plan_is_judged_like_the_original() {
    let report_on = |copies: usize| {
        let mut plan = read_json(&fixture("cases/mixed-release/plan.json"));
        for list in ["resource_changes", "resource_drift"] {
            let originals = plan[list].as_array().unwrap();
            let copied = (0..copies).flat_map(|copy| {
                originals.iter().cloned().map(move |mut resource| {
                    resource["address"] = format!("module.m[{copy}].{}", resource["address"].as_str().unwrap()).into();
                    resource
                })
            });
            plan[list] = copied.collect();
        }
        let root = &mut plan["configuration"]["root_module"];
        *root = serde_json::json!({"module_calls": {"m": {"module": root.take()}}});
        let plan = plan.to_string();
        (plan.len(), report(folder(&[("plan.json", plan)]).path(), &["plan.json"])["plans"][0].take())
    };
    let ((_, one), (size, many)) = (report_on(1), report_on(40));
    assert!(size > 1 << 20);
    let (one, many) = (verdicts(&one), verdicts(&many));
    assert!(one.values().filter(|verdict| *verdict != "real").count() > 5);
    assert_eq!(many.len(), one.len() * 40);
    for (address, verdict) in many {
        assert_eq!(verdict, one[&format!("module.m[0].{}", address.split_once("].").unwrap().1)], "{address}");
    }
}
