mod agreement;
mod comparison;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::plan::path::Step;
use crate::source::hcl;

fn eval(text: &str) -> Val {
    constant(&hcl::expression(text))
}

/// Each line is an expression, `=>>`, and the JSON that `terraform console` gives for it.
const AS_TERRAFORM_DOES: &str = include_str!("../../../../tests/fixtures/expressions.txt");

#[test]
fn expressions_evaluate_as_terraform_does() {
    for line in AS_TERRAFORM_DOES.lines() {
        let (expr, expected) = line.split_once(" =>> ").unwrap();
        assert_eq!(eval(expr).to_json(), Some(serde_json::from_str::<Value>(expected).unwrap()), "{expr}");
    }
}

/// Has `policy`, and as from a plan `zones`, `cluster`, `nothing` and `tags`.
struct Planned(Budget);

impl Environment for Planned {
    fn resolve(&self, root: &str, _: &[Val]) -> (Val, usize) {
        let value = match root {
            "policy" => Val::from(POLICY).with(&[Mark::Policy]),
            "zones" => Val::from(&json!(["east", "west"])),
            "tags" => Val::from(&json!({"a": "x"})),
            "cluster" => Val::from(&json!({"arn": "a", "identity": [{"groups": ["a"], "oidc": ["b"]}]}))
                .with_lists(&|path| ["identity", "identity[0].oidc"].contains(&path.to_string().as_str())),
            "nothing" => Val::null(),
            _ => Val::unknown(),
        };
        (value, 0)
    }

    fn read_file(&self, _: &str) -> Option<String> {
        None
    }

    fn budget(&self) -> &Budget {
        &self.0
    }
}

const POLICY: &str = r#"{"Statement":[{"Action":"s3:GetObject","Effect":"Allow","Resource":"*"}]}"#;

fn eval_planned(text: &str) -> Val {
    Evaluator::new(&Planned(Budget::new(1000))).eval(&hcl::expression(text))
}

#[test]
fn a_rendered_policy_is_passed_on_but_never_read() {
    for expr in [
        "policy",
        r#""${policy}""#,
        r#"compact(["", policy])[0]"#,
        "coalesce(null, policy)",
        r#"policy != "" ? policy : null"#,
        "tolist([policy])[0]",
    ] {
        let value = eval_planned(expr);
        assert_eq!((value.text().as_deref(), value.own_marks()), (Some(POLICY), &[Mark::Policy][..]), "{expr}");
    }
    for expr in [
        r#"replace(policy, "a", "b")"#,
        r#""${policy} ""#,
        r#"format("%s", policy)"#,
        r#"join("", [policy])"#,
        "md5(policy)",
        "length(policy)",
        "jsondecode(policy)",
        "jsonencode({ a = policy })",
        "{ (policy) = 1 }",
        r#"sort([policy, "a"])"#,
        r#"toset([policy, "a"])"#,
        r#"policy == "{}""#,
    ] {
        let value = eval_planned(expr);
        assert!(!value.is_concrete() && value.own_marks().is_empty(), "{expr}");
    }
}

#[test]
fn a_plan_does_not_tell_types() {
    assert_eq!(eval_planned("[for zone in zones : upper(zone)]").to_json(), Some(json!(["EAST", "WEST"])));
    assert_eq!(eval_planned(r#""${true ? 1 : nothing}s""#).to_json(), Some(json!("1s")));
    for expr in [
        "[for key, zone in zones : key]",
        "true ? 1 : nothing",
        r#"lookup(tags, "b", 1)"#,
        r#"zones == ["east", "west"]"#,
    ] {
        assert!(!eval_planned(expr).is_concrete(), "{expr}");
    }
    // A set has no first element.
    assert_eq!(eval_planned("zones[0]").own_marks(), []);
    assert_eq!(eval_planned(r#"try(zones[0], "none")"#).own_marks(), [Mark::Guess]);
    assert_eq!(eval_planned(r#"try(cluster.identity[0].oidc[0], "none")"#).own_marks(), []);
    assert_eq!(eval_planned(r#"try(cluster.identity[0].groups[0], "none")"#).own_marks(), [Mark::Guess]);
}

#[test]
fn what_is_unsupported_is_unknown_and_never_caught() {
    for expr in [
        r#"try(unheard_of(1), "fallback")"#,
        r#"can(unheard_of(1))"#,
        r#"try({ a = 1, b = unheard_of() }, { a = 2 }).a"#,
        r#"coalesce(var.x, "fallback")"#,
        r#"lookup(var.x, "key", "fallback")"#,
        r#"[for x in [1] : x if var.y]"#,
        r#"toset([var.x, "a"])"#,
        r#"try([unheard_of(), 1][1], 2)"#,
        r#"try(false && var.x, true)"#,
        r#"true ? ["b", "a"] : var.x"#,
        r#"replace("a1", "/[a[0-9]]/", "")"#,
        "0 * -1",
        "7 / 2",
        "1e120",
    ] {
        assert!(matches!(eval(expr).data, Data::Unknown), "{expr}");
    }
}

#[test]
fn a_secret_mark_survives_evaluation() {
    for expr in [
        r#"base64encode("a${sensitive("b")}")"#,
        r#"merge({ a = sensitive(1) }, { b = 2 })"#,
        r#"[for x in sensitive(["a"]) : 1]"#,
        r#"{ (sensitive("key")) = 1 }"#,
        r#"sensitive(true) ? "a" : "b""#,
        r#"flatten([sensitive(["a"])])[0]"#,
        r#"concat(sensitive([["a"], ["b"]])...)"#,
        r#"nonsensitive(sensitive("a"))"#,
    ] {
        assert!(eval(expr).all_marks().contains(&Mark::Sensitive), "{expr}");
    }
}

#[test]
fn work_is_bounded() {
    let nested = (0..8).fold("1".to_owned(), |inner, level| format!("[for x{level} in range(1000) : {inner}]"));
    let doubled = (0..40).fold(r#"["ab"]"#.to_owned(), |inner, _| format!(r#"[for s in {inner} : "${{s}}${{s}}"]"#));
    for expr in [nested, doubled, format!("1{}", " + 1".repeat(500)), r#"indent(999999999999, "a\nb")"#.to_owned()] {
        assert!(!eval(&expr).is_concrete());
    }
}

#[test]
fn a_limit_is_named_and_keeps_the_marks() {
    let doubled = (0..30).fold(r#"[sensitive("ab")]"#.to_owned(), |inner, _| format!("[for s in {inner} : [s, s]]"));
    for (expr, steps, limit) in
        [(&*doubled, 1_000_000, "8 MiB"), ("[for n in range(1000) : sensitive(n)]", 500, "steps")]
    {
        let environment = Nowhere(Budget::new(steps));
        let value = Evaluator::new(&environment).eval(&hcl::expression(expr));
        assert_eq!((value.is_concrete(), value.all_marks()), (false, vec![Mark::Abandoned, Mark::Sensitive]));
        assert!(environment.0.exceeded().is_some_and(|name| name.contains(limit)), "{limit}");
    }
}

#[test]
fn an_update_changes_a_value_in_place_and_keeps_count_of_its_holes() {
    let path = [Step::Key("tags".into()), Step::Key("a".into())];
    let first_entry = |value: &Val| std::ptr::from_ref(value.entries().unwrap().values().next().unwrap());
    let whole = Val::from(&json!({"tags": {"a": "x"}}));
    let place = first_entry(&whole);
    let open = whole.update(&path, |_| Val::unknown());
    assert_eq!((open.to_json(), first_entry(&open)), (None, place));
    assert_eq!(open.update(&path, |_| "y".into()).to_json(), Some(json!({"tags": {"a": "y"}})));
}

fn expression() -> impl Strategy<Value = String> {
    let names: Vec<_> =
        AS_TERRAFORM_DOES.lines().filter_map(|line| line.split_once('(')).map(|(name, _)| name).collect();
    let names = [names, vec!["formatdate", "timeadd", "bcrypt", "templatefile"]].concat();
    let atoms = [
        "null",
        "true",
        "0",
        "1",
        "-1",
        "2",
        "33",
        "1.5",
        "9223372036854775807",
        "-9223372036854775808",
        "[]",
        "{}",
        "var.x",
        "uuid()",
        "timestamp()",
        r#""""#,
        r#""é""#,
        r#""'""#,
        r#""%""#,
        r#""%s%03d""#,
        r#""/(a)|/""#,
        r#""10.0.0.0/0""#,
        r#""99999999999h""#,
        r#""YYé'""#,
        r#""aé-ééééééé-ééééééé-ééééééé""#,
    ];
    prop::sample::select(atoms.to_vec()).prop_map(str::to_owned).prop_recursive(4, 24, 3, move |inner| {
        let arguments = prop::collection::vec(inner.clone(), 0..4).prop_map(|items| items.join(", "));
        let shapes = ["(A + B)", "(A / B)", "(A % B)", "(-A)", "(A == B)", "(A ? B : A)", "(A)[B]", "(A)[*].b", "[A, B]", "{ (A) = B }", r#""a${A}${B}""#, "[for k, v in A : B if A]", "{ for v in A : v => B... }"];
        prop_oneof![
            3 => (prop::sample::select(names.clone()), arguments).prop_map(|(name, arguments)| format!("{name}({arguments})")),
            1 => (prop::sample::select(shapes.to_vec()), inner.clone(), inner).prop_map(|(shape, a, b)| shape.replace('A', &a).replace('B', &b)),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_expression_evaluates_and_never_differs_from_its_own_value(expr in expression(), old in "[0-9a-fé:TZ-]{0,40}") {
        let value = eval(&expr);
        value.resembles(&old.into());
        let sketch = value.sketch();
        prop_assert!(!value.is_concrete() || value.resembles(&sketch) == Resemblance::Same);
    }
}
