//! Each check alone, and what each proof refuses.

use std::sync::{LazyLock, OnceLock};

use serde_json::{Value, json};

use super::*;
use crate::baseline::Baseline;
use crate::classify::prepare::Preparer;
use crate::classify::{Basis, Finding, Inputs, triage};
use crate::config::Config;
use crate::knowledge::Knowledge;
use crate::plan::{ChangeId, json::parse};
use crate::source::{Checkout, Provenance, Source};
use crate::verdict::{Hazard, Verdict};

static KNOWLEDGE: LazyLock<Knowledge> = LazyLock::new(|| Knowledge::load(&Config::default()).unwrap());

/// A plan whose first change is the one that is judged.
#[derive(Clone, Default)]
struct Scene {
    plan: Value,
    source: Option<String>,
    baseline: Option<String>,
    from_text: bool,
}

fn entry(address: &str, actions: &[&str], before: &Value, after: &Value) -> Value {
    let change = json!({"actions": actions, "before": before, "after": after});
    json!({"address": address, "type": address.split('.').next(), "change": change})
}

fn update(address: &str, before: Value, after: Value) -> Scene {
    let changes = [entry(address, &["update"], &before, &after)];
    Scene { plan: json!({"timestamp": "2026-03-04T12:00:00Z", "resource_changes": changes}), ..Scene::default() }
}

impl Scene {
    fn set(mut self, field: &str, value: Value) -> Self {
        self.plan["resource_changes"][0]["change"][field] = value;
        self
    }

    fn replaced_for(mut self, attribute: &str) -> Self {
        self.plan["resource_changes"][0]["action_reason"] = "replace_because_cannot_update".into();
        self.set("actions", json!(["delete", "create"])).set("replace_paths", json!([[attribute]]))
    }

    fn last_applied(mut self, applied: Value) -> Self {
        let own = &self.plan["resource_changes"][0];
        let drift = entry(own["address"].as_str().unwrap(), &["update"], &applied, &own["change"]["before"]);
        self.plan["resource_drift"] = json!([drift]);
        self
    }

    fn beside(self, address: &str, values: Value) -> Self {
        self.and(Scene {
            plan: json!({"resource_changes": [entry(address, &["no-op"], &values, &values)]}),
            ..Self::default()
        })
    }

    fn and(mut self, other: Self) -> Self {
        self.plan["resource_changes"].as_array_mut().unwrap().push(other.plan["resource_changes"][0].clone());
        self
    }

    fn written(self, source: &str) -> Self {
        Self { source: Some(source.to_owned()), ..self }
    }

    /// With a baseline that was recorded when an apply of `then` left it as it was.
    fn recorded(self, then: &Self) -> Self {
        let text = then.plan.to_string();
        let baseline = Baseline::record(&parse(&text), Some(&parse(&text)), &Config::default()).unwrap();
        Self { baseline: Some(baseline), ..self }
    }

    fn with_inputs<T>(&self, act: impl FnOnce(Inputs<'_>) -> T) -> T {
        let (text, config, folder) = (self.plan.to_string(), Config::default(), tempfile::tempdir().unwrap());
        let mut plan = parse(&text);
        plan.from_text = self.from_text;
        let source = self.source.as_ref().map(|code| {
            std::fs::write(folder.path().join("main.tf"), code).unwrap();
            let provenance = Provenance { plan_file: None, checkout: &Checkout::ByFileTimes, data_folder: None };
            Source::load(folder.path(), &plan, provenance)
        });
        let baseline = self.baseline.as_ref().map(|text| Baseline::read(text, &config).unwrap());
        act(Inputs {
            source: source.as_ref(),
            baseline: baseline.as_ref(),
            ..Inputs::of(&plan, &KNOWLEDGE, &config, &OnceLock::new())
        })
    }

    /// What one check says of the first changed value.
    fn asked(&self, check: Check) -> Outcome {
        self.with_inputs(|inputs| {
            let (cx, prepared) =
                (Cx::new(inputs, None, false, None), Preparer::new(inputs).prepare(ChangeId(0), None).unwrap());
            let subject = Subject::new(&prepared.leaves[0], prepared.matches[0].as_ref());
            check(&cx, &Case::new(&cx, ChangeId(0), &prepared.values), &subject)
        })
    }

    fn basis(&self, check: Check) -> Option<Basis> {
        self.asked(check).ok()?.basis()
    }

    fn finding(&self) -> Finding {
        self.with_inputs(|inputs| triage(inputs).findings.swap_remove(0))
    }

    fn verdict(&self) -> Verdict {
        self.finding().verdict
    }
}

#[test]
fn a_rule_proves_only_from_a_json_plan() {
    let thumbprints = |new| {
        update(
            "aws_iam_openid_connect_provider.it",
            json!({"thumbprint_list": ["ab"]}),
            json!({"thumbprint_list": [new]}),
        )
    };
    assert_eq!(thumbprints("AB").basis(rules::proving), Some(Basis::SameMeaning));
    assert_eq!(thumbprints("AC").basis(rules::proving), None);
    let text = Scene { from_text: true, ..thumbprints("AB") };
    assert_eq!(text.finding().leaves[0].verdict, Some(Verdict::Suspected));
}

#[test]
fn a_lost_value_is_proven_only_while_nothing_else_moved() {
    let cluster = |version, arns: Value| json!({"current_version": version, "client_authentication": [{"tls": [{"certificate_authority_arns": arns}]}]});
    let lost = update("aws_msk_cluster.it", cluster("K1", Value::Null), cluster("K1", json!(["one"])));
    let after = |applied| lost.clone().last_applied(applied).asked(drift::not_read_back).map(|it| it.basis());
    assert_eq!(after(cluster("K1", json!(["one"]))), Ok(Some(Basis::NotReadBack)));
    assert_eq!(after(cluster("K1", json!(["two"]))), Err("The last apply wrote another value.".into()));
    assert_eq!(after(cluster("K0", json!(["one"]))), Err("It may have been changed outside Terraform.".into()));
    assert!(lost.asked(drift::not_read_back).is_err());
}

#[test]
fn a_fight_is_proven_only_by_the_refresh() {
    let subnet = |tags: Value| json!({"id": "subnet-1", "tags": tags});
    let fight = update("aws_subnet.it", subnet(json!({"role": "edge"})), subnet(json!({})))
        .beside("aws_ec2_tag.it", json!({"resource_id": "subnet-1", "key": "role", "value": "edge"}));
    let verdict = |scene: Scene| scene.asked(rivals::contested).unwrap().verdict();
    assert_eq!(fight.clone().last_applied(subnet(json!({}))).basis(rivals::contested), Some(Basis::Rival));
    assert_eq!(verdict(fight.clone()), Some(Verdict::Suspected));
    assert_eq!(verdict(fight.last_applied(subnet(json!({"role": "core"})))), Some(Verdict::Real));
}

#[test]
fn a_baseline_proves_only_while_it_is_current_and_of_this_object() {
    let widget = |id, mode| json!({"id": id, "mode": mode});
    let diff = |id| update("acme_widget.it", widget(id, "off"), widget(id, "fast"));
    let reset = diff("one").last_applied(widget("one", "fast"));
    let basis = |now: &Scene, then| now.clone().recorded(then).basis(recurrence::recurring);
    let (plain, replaced) = (diff("one"), diff("two"));
    assert_eq!(basis(&plain, &plain), Some(Basis::SurvivedApply));
    assert_eq!(basis(&reset, &reset), Some(Basis::SurvivedApply));
    assert_eq!(basis(&replaced, &plain), None);
    assert_eq!(basis(&plain, &reset), None, "a later apply wrote the live value");
    assert_eq!(basis(&diff("one").last_applied(widget("one", "slow")), &plain), None);
}

fn clock(name: &str, old: &str) -> Scene {
    update(&format!("terraform_data.{name}"), json!({"input": old}), json!({}))
        .set("after_unknown", json!({"input": true}))
}

fn resource(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n")
}

#[test]
fn a_clock_is_proven_only_if_the_last_apply_can_have_read_it() {
    let code = resource("a", "input = timestamp()") + &resource("b", "input = timestamp()");
    let alone = |old| clock("a", old).written(&code);
    assert_eq!(alone("2026-03-01T10:11:12Z").basis(predicted::by_prediction), Some(Basis::Evaluated));
    assert_eq!(alone("2026-03-01T10:00:00Z").verdict(), Verdict::Suspected, "on the hour");
    assert_eq!(alone("2025-02-01T10:11:12Z").verdict(), Verdict::Suspected, "over a year old");
    assert_eq!(alone("2026-04-01T10:11:12Z").verdict(), Verdict::Real, "in the future");
    let beside = |other| alone("2026-02-01T10:11:12Z").and(clock("b", other)).verdict();
    assert_eq!(beside("2026-02-02T00:11:12Z"), Verdict::Perpetual);
    assert_eq!(beside("2026-03-01T10:11:12Z"), Verdict::Suspected);
}

#[test]
fn a_source_that_disagrees_with_a_planned_value_proves_nothing() {
    let code = resource("a", "input = timestamp()") + &resource("b", "input = local.x") + "locals {\nx = \"new\"\n}\n";
    let scene = |planned| {
        clock("a", "2026-03-01T10:11:12Z").beside("terraform_data.b", json!({"input": planned})).written(&code)
    };
    assert_eq!(scene("new").verdict(), Verdict::Perpetual);
    assert_eq!(scene("old").verdict(), Verdict::Suspected);
    assert!(scene("old").with_inputs(|inputs| triage(inputs).alerts)[0].contains("terraform_data.b.input"));
}

#[test]
fn a_part_of_a_variable_that_we_do_not_know_costs_only_the_proofs_that_read_it() {
    let scene = |reference: &str| {
        let code = resource("a", &format!("input = \"${{{reference}}} ${{timestamp()}}\""));
        let mut scene = clock("a", "x 2026-03-01T10:11:12Z")
            .written(&(code + "variable \"odd\" {\ntransform = 1\n}\nvariable \"plain\" {}\n"));
        scene.plan["variables"] = json!({"odd": {"value": "x"}, "plain": {"value": "x"}});
        scene.verdict()
    };
    assert_eq!((scene("var.plain"), scene("var.odd")), (Verdict::Perpetual, Verdict::Suspected));
}

#[test]
fn a_trigger_is_as_serious_as_what_pulls_it() {
    let pulled = |input: &str| {
        let mut scene =
            update("terraform_data.a", json!({"id": "1"}), json!({})).set("after_unknown", json!({"id": true}));
        scene.plan["resource_changes"][0]["action_reason"] = "replace_by_triggers".into();
        let code = resource("a", "lifecycle {\nreplace_triggered_by = [terraform_data.b]\n}") + &resource("b", input);
        scene
            .set("actions", json!(["delete", "create"]))
            .and(clock("b", "2026-03-01T10:11:12Z"))
            .written(&code)
            .verdict()
    };
    assert_eq!(pulled("input = timestamp()"), Verdict::Perpetual);
    assert_eq!(pulled("input = md5(timestamp())"), Verdict::Suspected);
    assert_eq!(pulled("input = \"v2 ${timestamp()}\""), Verdict::Real);
}

#[test]
fn a_replacement_may_lose_only_what_users_cannot_set() {
    let losing = |name: &str, old: Value| {
        let before = json!({name: old, "name_prefix": "site-"});
        let scene = update("aws_iam_server_certificate.it", before, json!({"name_prefix": "site-"}));
        let scene = scene.set("after_unknown", json!({name: true})).replaced_for("certificate_body");
        scene
            .written("resource \"aws_iam_server_certificate\" \"it\" {}")
            .asked(incidental::left_to_provider)
            .unwrap()
            .is_in_doubt()
    };
    assert!(!losing("expiration", "2027".into()) && !losing("name", "".into()) && !losing("name", "site-0123".into()));
    assert!(losing("name", "chosen".into()));
}

#[test]
fn a_policy_with_a_hole_is_real_if_its_known_part_differs() {
    let policy = |statements: Value| json!({"Version": "2012-10-17", "Statement": statements}).to_string();
    let old = policy(json!([
        {"Effect": "Allow", "Action": ["s3:List", "s3:Get"], "Resource": "arn:bucket"},
        {"Effect": "Allow", "Action": "sqs:Send", "Resource": "arn:queue"},
    ]));
    let code = r#"
        data "aws_iam_policy_document" "it" {}
        resource "aws_iam_policy" "it" { policy = data.aws_iam_policy_document.it.json }"#;
    let verdict = |first_actions: Value, merged: bool| {
        let statements = json!([{"actions": ["sqs:Send"], "resources": ["arn:queue"]}, {"actions": first_actions, "resources": [null]}]);
        let after = json!({"statement": statements, "source_policy_documents": if merged { json!([null]) } else { json!(null) }});
        let mut read = entry("data.aws_iam_policy_document.it", &["read"], &Value::Null, &after);
        (read["mode"], read["type"]) = ("data".into(), "aws_iam_policy_document".into());
        read["change"]["after_unknown"] =
            json!({"json": true, "statement": [{}, {"resources": [true]}], "source_policy_documents": [merged]});
        let mut scene = update("aws_iam_policy.it", json!({"policy": old}), json!({}))
            .set("after_unknown", json!({"policy": true}));
        scene.plan["resource_changes"].as_array_mut().unwrap().push(read);
        scene.written(code).verdict()
    };
    for merged in [false, true] {
        assert_eq!(verdict(json!(["s3:Get", "s3:List"]), merged), Verdict::Suspected);
        assert_eq!(verdict(json!(["s3:Get", "s3:List", "iam:*"]), merged), Verdict::Real);
    }
    assert_eq!(verdict(json!(["s3:Get"]), false), Verdict::Real);
}

#[test]
fn a_second_owner_is_found_on_both_turns_and_only_for_one_object() {
    let map = |name, data: Value| json!({"id": name, "metadata": [{"name": name}], "data": data});
    let (with, without) = (json!({"flag": "on"}), json!({}));
    let undoing = |address, live: &Value, wanted: &Value| {
        update(address, map("app", live.clone()), map("app", wanted.clone())).last_applied(map("app", wanted.clone()))
    };
    let (parent, part) = ("kubernetes_config_map_v1.it", "kubernetes_config_map_v1_data.it");
    let hazards = |scene: Scene| scene.asked(owners::second_owner).map(|opinion| opinion.hazards).ok();
    let removing = undoing(parent, &with, &without);
    assert_eq!(hazards(removing.clone().beside(part, map("app", with.clone()))), Some(vec![Hazard::Disruptive]));
    assert_eq!(
        hazards(undoing(part, &without, &with).beside(parent, map("app", without.clone()))),
        Some(vec![Hazard::Disruptive])
    );

    assert_eq!(hazards(removing.clone().beside(part, map("other", with.clone()))), None);
    assert_eq!(hazards(removing.clone().beside(part, map("app", json!({"flag": "off"})))), None);
    assert_eq!(hazards(removing.beside("kubernetes_secret_v1.it", map("app", with.clone()))), None);
    let edit = update(parent, map("app", with.clone()), map("app", without));
    assert_eq!(hazards(edit.beside(part, map("app", with))), None, "the last apply wrote it");
}

#[test]
fn an_update_in_which_nothing_known_differs_is_suspected() {
    let scene = |code| {
        let recomputed =
            update("acme_widget.it", json!({"serial": "1"}), json!({})).set("after_unknown", json!({"serial": true}));
        recomputed.written(&format!("resource \"acme_widget\" \"it\" {{ {code} }}")).verdict()
    };
    assert_eq!((scene(""), scene("serial = unheard_of()")), (Verdict::Suspected, Verdict::Real));
}

#[test]
fn a_second_owner_may_hold_only_the_items_that_are_removed() {
    let team = |members: Value| json!({"id": "ops", "members": members});
    let is_fight = |wanted: Value, theirs: Value| {
        let undoing = update("acme_team.it", team(json!(["a", "b", "c"])), team(wanted.clone()));
        let code = "resource \"acme_team\" \"it\" {}\nresource \"acme_team_members\" \"it\" { members = var.all }";
        let scene = undoing.last_applied(team(wanted)).beside("acme_team_members.it", team(theirs));
        scene.written(code).asked(owners::second_owner).is_ok()
    };
    assert!(is_fight(json!(["a"]), json!(["c", "b"])));
    assert!(!is_fight(json!(["a"]), json!(["b"])), "someone else added one");
    assert!(!is_fight(json!(["a", "d"]), json!(["b", "c"])), "someone else removed one");
}

#[test]
fn a_deleted_object_is_as_it_was_if_only_the_providers_own_values_are_unknown() {
    let verdict = |spec: Value, code: &str| {
        let applied = json!({"spec": [{"size": 1, "uid": "7", "paused": false, "labels": {"team": "a"}}]});
        let mut scene = update("acme_job.it", Value::Null, json!({"spec": [spec]}))
            .set("actions", json!(["create"]))
            .set("after_unknown", json!({"spec": [{"uid": true}]}));
        scene.plan["resource_drift"] = json!([entry("acme_job.it", &["delete"], &applied, &Value::Null)]);
        scene.written(&format!("resource \"acme_job\" \"it\" {{\nspec {{ {code} }}\n}}")).verdict()
    };
    let same = json!({"size": 1, "paused": null, "labels": {"team": "a"}});
    assert_eq!(verdict(same.clone(), ""), Verdict::Drift);
    assert_eq!(verdict(same, "uid = unheard_of()"), Verdict::Real);
    assert_eq!(verdict(json!({"size": 2, "labels": {"team": "a"}}), ""), Verdict::Real);
    assert_eq!(verdict(json!({"size": 1, "labels": {}}), ""), Verdict::Real);
}

#[test]
fn a_clock_in_a_manifest_fails_the_apply_unless_its_copy_is_unknown_too() {
    let hazards = |unknown: Value| {
        let old = json!({"at": "2026-03-01T10:11:12Z"});
        let copy = if unknown["object"].is_null() { old.clone() } else { json!({}) };
        let (before, after) = (json!({"manifest": old, "object": old}), json!({"manifest": {}, "object": copy}));
        let scene = update("kubernetes_manifest.it", before, after).set("after_unknown", unknown);
        scene.written("resource \"kubernetes_manifest\" \"it\" { manifest = { at = timestamp() } }").finding().hazards
    };
    assert!(hazards(json!({"manifest": {"at": true}})).contains(&Hazard::ApplyFails));
    assert!(hazards(json!({"manifest": {"at": true}, "object": {"at": true}})).is_empty());
}
