//! Plans that are large in one way. Each size takes a moment if the work is linear, and passes the limits if it is not.

use std::process::Command;

use base64::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::folder;

/// Two gigabytes, and many times the processor time that any of these takes in a debug build.
const LIMITS: &str = "ulimit -v 2097152; ulimit -t 90";
const STAMP: &str = "2026-12-25T10:51:44Z";

/// A plan, its summary of the configuration, and its source.
#[derive(Default)]
struct Stack {
    changes: Vec<Value>,
    drift: Vec<Value>,
    blocks: Vec<Value>,
    source: String,
}

impl Stack {
    /// Gives the change, for more to be set in it.
    fn update(&mut self, address: &str, before: Value, after: Value) -> &mut Value {
        let action = if before == after { "no-op" } else { "update" };
        let change = json!({"actions": [action], "before": before, "after": after});
        let mut resource = json!({"address": address, "type": address.split('.').next()});
        resource["change"] = change;
        self.changes.push(resource);
        self.changes.last_mut().unwrap()
    }

    /// Replaces a `null_resource` whose one trigger is unknown, or else by `replace_triggered_by`.
    fn replace(&mut self, name: &str, trigger: Option<&str>) {
        let before = json!({"id": name, "triggers": trigger.map(|it| json!({"up": it}))});
        let resource =
            self.update(&format!("null_resource.{name}"), before, json!({"triggers": trigger.map(|_| json!({}))}));
        resource["change"]["actions"] = json!(["delete", "create"]);
        resource["change"]["after_unknown"] = json!({"id": true, "triggers": {"up": trigger.is_some()}});
        resource["change"]["replace_paths"] = json!(trigger.map(|_| [["triggers"]]));
        resource["action_reason"] = json!(trigger.map_or("replace_by_triggers", |_| "replace_because_cannot_update"));
    }

    fn block(&mut self, address: &str, body: &str, expressions: Value) -> &mut Value {
        self.source += &format!("resource \"{}\" {{\n{body}\n}}\n", address.replace('.', "\" \""));
        self.blocks.push(json!({"address": address, "expressions": expressions}));
        self.blocks.last_mut().unwrap()
    }

    fn run(self, command: &[&str]) -> String {
        let mut plan = json!({"format_version": "1.2", "planned_values": {}, "timestamp": "2026-12-26T09:13:27Z"});
        (plan["resource_changes"], plan["resource_drift"]) = (self.changes.into(), self.drift.into());
        plan["configuration"]["root_module"]["resources"] = self.blocks.into();
        let source = Some(("main.tf", self.source)).filter(|(_, text)| !text.is_empty());
        within_limits(&Vec::from_iter(source.into_iter().chain([("plan", plan.to_string())])), command)
    }

    /// Asserts how many changes are real, and how many noise.
    #[track_caller]
    fn counts(self, real: usize, noise: usize) {
        let report: Value = serde_json::from_str(&self.run(&["report", "--format=json", "--fail-on=never"])).unwrap();
        let count = |verdict: &str| report["counts"][verdict].as_u64().unwrap() as usize;
        assert_eq!((count("real"), count("perpetual") + count("suspected")), (real, noise));
    }

    #[track_caller]
    fn shows(self, text: &str) {
        assert!(self.run(MARKDOWN).contains(text));
    }
}

const MARKDOWN: &[&str] = &["report", "--format=markdown", "--fail-on=never"];

fn within_limits(files: &[(&str, String)], command: &[&str]) -> String {
    let (work, script) = (folder(files), format!("{LIMITS}; exec \"$@\" plan"));
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_plan-triage")]).args(command).current_dir(&work);
    let done = shell.output().unwrap();
    assert!(done.status.success(), "{}: {}", done.status, String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

fn word(seed: usize) -> String {
    format!("Zq7{}", hex::encode(&Sha256::digest(seed.to_le_bytes())[..10]))
}

fn map(count: usize, value: impl Fn(usize) -> Value) -> Value {
    (0..count).map(|n| (format!("k{n}"), value(n))).collect()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn mark(resource: &mut Value, marks: Value) {
    resource["change"]["before_sensitive"] = marks.clone();
    resource["change"]["after_sensitive"] = marks;
}

fn rule(n: usize) -> Value {
    json!({"cidr_blocks": [format!("10.0.{}.{}/32", n / 256, n % 256)], "from_port": 443, "to_port": 443, "protocol": "tcp"})
}

#[test]
fn a_marked_file_of_four_megabytes() {
    let (mut stack, bytes) =
        (Stack::default(), Vec::from_iter((0..100_000_u32).flat_map(|n| Sha256::digest(n.to_le_bytes()))));
    let file = BASE64_STANDARD.encode(bytes);
    mark(stack.update("acme_file.a", json!({"content": file}), json!({"content": file})), json!({"content": true}));
    stack.update("acme_thing.a", json!({"id": "a"}), json!({"id": file[2_000_003..2_000_027]}));
    stack.shows("(sensitive value)");
}

#[test]
fn a_marked_text_of_many_lines() {
    let mut stack = Stack::default();
    let [old, new] = [0, 1 << 20].map(|from| json!({"content": lines(30_000, |n| format!("line {}", word(from + n)))}));
    mark(stack.update("acme_file.a", old, new), json!({"content": true}));
    stack.shows("(new sensitive value)");
}

#[test]
fn a_map_of_many_keys_is_recorded() {
    let mut stack = Stack::default();
    let [old, new] = ["old", "new"].map(|side| json!({"data": map(10_000, |n| format!("{side}{n}").into())}));
    stack.update("kubernetes_config_map.a", old, new);
    assert!(stack.run(&["record"]).contains("k9999"));
}

#[test]
fn a_map_of_many_marked_keys() {
    let mut stack = Stack::default();
    let [old, new] = ["on", "no"].map(|value| json!({"data": map(20_000, |_| value.into())}));
    mark(stack.update("acme_thing.a", old, new), json!({"data": map(20_000, |_| true.into())}));
    stack.counts(1, 0);
}

#[test]
fn a_block_put_before_many() {
    let mut stack = Stack::default();
    let [old, new] = [1, 0].map(|from| json!({"ingress": Vec::from_iter((from..15_000).map(rule))}));
    stack.update("aws_security_group.a", old, new);
    stack.shows("10.0.0.0/32");
}

#[test]
fn a_marked_block_put_before_many() {
    let mut stack = Stack::default();
    let [old, new] = [1, 0].map(
        |from| json!({"set": Vec::from_iter((from..15_000).map(|n| json!({"name": format!("n{n}"), "value": "on"})))}),
    );
    let change = &mut stack.update("helm_release.a", old, new)["change"];
    change["before_sensitive"] = json!({"set": vec![json!({"value": true}); 14_999]});
    change["after_sensitive"] = json!({"set": vec![json!({"value": true}); 15_000]});
    stack.shows("n0");
}

#[test]
fn a_text_plan_with_many_marked_keys() {
    let head = "Terraform will perform the following actions:\n\n  # acme_thing.a will be updated in-place\n";
    let entries = lines(30_000, |n| format!("          ~ \"k{n}\" = (sensitive value)"));
    let body = format!("  ~ resource \"acme_thing\" \"a\" {{\n      ~ data = {{\n{entries}        }}\n    }}\n");
    let plan = format!("{head}{body}\nPlan: 0 to add, 1 to change, 0 to destroy.\n");
    assert!(within_limits(&[("plan", plan)], MARKDOWN).contains("acme_thing.a"));
}

#[test]
fn yaml_of_many_aliases_or_deep_nesting() {
    let aliases = |last| format!("a: &a [{}]\nb: [{}]\nz: {last}\n", "x,".repeat(10_000), "*a,".repeat(10_000));
    let nested = |last| format!("a: {}{last}{}\n", "[".repeat(100_000), "]".repeat(100_000));
    for [old, new] in [[1, 2].map(aliases), [1, 2].map(nested)] {
        let mut stack = Stack::default();
        stack.update("helm_release.a", json!({"values": [old]}), json!({"values": [new]}));
        stack.shows("1 real change");
    }
}

fn stamped_tags(count: usize) -> Stack {
    let mut stack = Stack::default();
    let topic = stack.update("aws_sns_topic.a", json!({"tags": map(count, |_| STAMP.into())}), json!({"tags": {}}));
    topic["change"]["after_unknown"] = json!({"tags": map(count, |_| true.into())});
    let tags = lines(count, |n| format!("    k{n} = timestamp()"));
    stack.block("aws_sns_topic.a", &format!("  tags = {{\n{tags}  }}"), json!({"tags": {}}));
    stack
}

#[test]
fn source_with_a_large_object_or_list() {
    let object = format!("{{\n{}}}", lines(30_000, |n| format!("host{n} = \"h{n}\"")));
    for value in [object, format!("[{}]", "1,".repeat(1_000_000))] {
        let mut stack = stamped_tags(1);
        stack.source += &format!("locals {{\n  unused = {value}\n}}\n");
        stack.counts(0, 1);
    }
}

#[test]
fn a_long_chain_of_triggered_replacements() {
    let mut stack = Stack::default();
    stack.replace("n0", Some(STAMP));
    stack.block("null_resource.n0", "  triggers = { up = timestamp() }", json!({"triggers": {}}));
    for n in 1..5000 {
        stack.replace(&format!("n{n}"), None);
        let lifecycle = format!("  lifecycle {{\n    replace_triggered_by = [null_resource.n{}]\n  }}", n - 1);
        stack.block(&format!("null_resource.n{n}"), &lifecycle, json!({}));
    }
    stack.changes.reverse();
    stack.shows("so less is proven");
}

/// Each instance of `b` follows the one of `a` that has its key.
fn pairs(count: usize, is_triggered: bool) -> Stack {
    let mut stack = Stack::default();
    stack.source += &format!("locals {{\n  all = {{\n{}  }}\n}}\n", lines(count, |n| format!("    k{n} = {n}")));
    let (follows, expressions) = match is_triggered {
        true => ("lifecycle {\n    replace_triggered_by = [null_resource.a[each.key]]\n  }", json!({})),
        false => (
            "triggers = { up = null_resource.a[each.key].id }",
            json!({"triggers": {"references": ["null_resource.a", "each.key"]}}),
        ),
    };
    for (name, body, expressions) in
        [("a", "triggers = { up = timestamp() }", json!({"triggers": {}})), ("b", follows, expressions)]
    {
        let block =
            stack.block(&format!("null_resource.{name}"), &format!("  for_each = local.all\n  {body}"), expressions);
        block["for_each_expression"] = json!({"references": ["local.all"]});
    }
    for n in 0..count {
        let leader = format!("a[\"k{n}\"]");
        stack.replace(&leader, Some(STAMP));
        stack.replace(&format!("b[\"k{n}\"]"), (!is_triggered).then_some(&leader));
    }
    stack
}

#[test]
fn many_instances_that_each_trigger_another() {
    pairs(4000, true).counts(0, 8000);
}

#[test]
fn many_instances_that_each_follow_another_without_source() {
    Stack { source: String::new(), ..pairs(4000, false) }.counts(0, 8000);
}

#[test]
fn many_rules_that_fight_one_group() {
    let mut stack = Stack::default();
    let group = |rules: usize| json!({"id": "sg-1", "ingress": Vec::from_iter((0..=rules).map(rule))});
    stack.update("aws_security_group.a", group(0), group(4000));
    stack.drift = std::mem::take(&mut stack.changes);
    stack.update("aws_security_group.a", group(4000), group(0));
    for n in 1..=4000 {
        let mut values = rule(n);
        (values["type"], values["security_group_id"]) = (json!("ingress"), json!("sg-1"));
        stack.update(&format!("aws_security_group_rule.r{n}"), values.clone(), values);
    }
    stack.counts(0, 1);
}

#[test]
fn many_unknown_tags() {
    stamped_tags(4000).counts(0, 1);
}

/// Small objects, which take most memory for their text.
fn objects(count: usize) -> Value {
    let nest = (0..50).fold(json!(1), |inner, _| json!({"a": inner}));
    vec![nest; count / 50].into()
}

#[test]
fn a_constant_as_large_as_a_configuration_may_be() {
    let mut stack = Stack::default();
    stack.update("acme_thing.a", json!({"x": 1}), json!({}))["change"]["after_unknown"] = json!({"x": true});
    stack.blocks.push(json!({"address": "acme_thing.a", "expressions": {"x": {"constant_value": objects(325_000)}}}));
    stack.counts(1, 0);
}

/// A hundred instances of `acme_thing.b` that do not change, each with this many objects.
fn unchanged_instances(each: usize) -> Stack {
    let mut stack = Stack::default();
    for n in 0..100 {
        let resource = stack.update(&format!("acme_thing.b[{n}]"), json!(null), json!(null));
        resource["change"]["after"] = json!({"id": "b", "x": objects(each)});
    }
    stack
}

#[test]
fn many_marked_objects_in_unchanged_resources() {
    let mut stack = unchanged_instances(35_000);
    stack.changes.iter_mut().for_each(|resource| mark(resource, json!({"x": true})));
    stack.update("acme_thing.a", json!({"x": 1}), json!({"x": 2}));
    stack.counts(1, 0);
}

/// `user` joins the id of a noisy resource to that of an edited one, which `locals` leads to as `local.far`.
fn follows_noise_and_an_edit(mut stack: Stack, locals: &str, limit: &str) {
    stack.replace("user", Some("noisyedited"));
    let user = "triggers = { up = \"${null_resource.noisy.id}${local.far}\" }";
    stack.block("null_resource.user", user, json!({"triggers": {"references": ["null_resource.noisy", "local.far"]}}));
    stack.replace("noisy", Some(STAMP));
    stack.block("null_resource.noisy", "triggers = { up = timestamp() }", json!({"triggers": {}}));
    stack.replace("edited", Some("old"));
    stack.block(
        "null_resource.edited",
        "triggers = { up = \"new\" }",
        json!({"triggers": {"constant_value": {"up": "new"}}}),
    );
    stack.source += &format!("locals {{\n{locals}\n}}\n");
    let report: Value = serde_json::from_str(&stack.run(&["report", "--format=json", "--fail-on=never"])).unwrap();
    let plan = &report["plans"][0];
    let user = plan["resources"].as_array().unwrap().iter().find(|it| it["address"] == "null_resource.user").unwrap();
    assert_eq!(user["verdict"], "real");
    assert!(plan["warnings"].to_string().contains(&format!("Evaluation reached the limit {limit}")));
}

#[test]
fn an_edit_past_the_limit_on_depth_is_real() {
    let chain = lines(200, |n| format!("l{} = local.l{n}", n + 1));
    follows_noise_and_an_edit(
        Stack::default(),
        &format!("l0 = null_resource.edited.id\n{chain}far = local.l200"),
        "of 160",
    );
}

#[test]
fn an_edit_past_the_limit_on_steps_is_real() {
    let busy = "[for a in range(1000): length([for b in range(1000): b + a if b < 0])]";
    follows_noise_and_an_edit(Stack::default(), &format!("far = [{busy}, null_resource.edited.id][1]"), "on steps");
}

#[test]
fn an_edit_past_the_limit_on_memory_is_real() {
    let mut stack = unchanged_instances(20_000);
    stack.block("acme_thing.b", "count = 100", json!({}))["count_expression"] = json!({"constant_value": 100});
    follows_noise_and_an_edit(stack, "far = [acme_thing.b[*].id, null_resource.edited.id][1]", "of 256 MiB");
}
