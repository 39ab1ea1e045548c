use serde_json::{Value, json};

use super::{POLICY, eval_planned};
use crate::source::eval::Comparison;
use crate::source::eval::Resemblance::{self, Different, Same, Unsure};

fn check(untyped: bool, cases: &[(&str, Value, Resemblance)]) {
    for (expr, old, expected) in cases {
        let found = Comparison { untyped, ..Comparison::default() }.of(&eval_planned(expr), old);
        assert_eq!(found, *expected, "{expr} against {old}");
    }
}

#[test]
fn only_bare_and_formatted_clocks_match_by_form() {
    let cases = [
        ("timestamp()", json!("2025-03-04T05:06:07Z"), Same),
        ("timestamp()", json!("2025-13-04T05:06:07Z"), Different),
        (r#""at ${timestamp()}""#, json!("on 2025-03-04T05:06:07Z"), Different),
        (r#"formatdate("D MMM YY, H'h' AA", timestamp())"#, json!("4 Mar 25, 11h PM"), Same),
        (
            "jsonencode({a = 1, t = timestamp()})",
            json!(r#"{"a":{"$serde_json::private::Number":"1"},"t":"2025-03-04T05:06:07Z"}"#),
            Different,
        ),
        (r#"formatdate("D MMM YY", timestamp())"#, json!("04 Mar 25"), Different),
        (r#"formatdate("DD MMM YY", timestamp())"#, json!("04 Mar 25"), Same),
        (r#"formatdate("DD MMM YY", timestamp())"#, json!("4 Mar 25"), Different),
        (r#"formatdate("DD MMM YY", timestamp())"#, json!("+4 Mar 25"), Different),
        (r#"replace(lower(timestamp()), ":", "")"#, json!("2025-03-04t050607z"), Same),
        ("upper(uuid())", json!("73ed5783-535d-df30-8a12-bc91032ba274"), Different),
        ("sha1(timestamp())", json!("da39a3ee5e6b4b0d3255bfef95601890afd80709"), Unsure),
        (r#"timestamp() == "x" ? "a" : "b""#, json!("b"), Unsure),
    ];
    check(false, &cases);
}

#[test]
fn a_clock_shows_one_moment() {
    for (layout, possible, impossible) in [
        ("mm hh:mm", "07 05:07", "03 05:07"),
        ("YYYY-MM-DD", "2024-02-29", "2025-02-29"),
        ("MM MMM", "03 Mar", "04 Mar"),
        ("YYYY YY", "2025 25", "2025 24"),
        ("hh HH AA", "12 12 PM", "12 12 AM"),
        ("EEE YYYY-MM-DD", "Tue 2025-03-04", "Wed 2025-03-04"),
    ] {
        let expr = format!(r#"formatdate("{layout}", timestamp())"#);
        check(false, &[(&expr, possible.into(), Same), (&expr, impossible.into(), Different)]);
    }
    check(false, &[(r#""${timestamp()} ${timestamp()}""#, json!("2025-03-04T05:06:07Z 2025-03-04T05:09:08Z"), Same)]);
}

#[test]
fn a_known_part_that_differs_settles_it() {
    let template = r#""{ \"Action\": [\"s3:Get\"], \"Resource\": \"arn:${x}/*\" }""#;
    let cases = [
        (r#""a-${x}-z""#, json!("a-anything-z"), Unsure),
        (r#""a-${x}-z""#, json!("a-anything-y"), Different),
        (r#"{ a = x, b = 1 }"#, json!({"a": 1, "b": 2}), Different),
        (r#"jsonencode({ a = x, b = 1 })"#, json!(r#"{"a":1,"b":2}"#), Different),
        (r#"jsonencode({ a = x, b = 1 })"#, json!(r#"{"a":1,"b":"1"}"#), Different),
        (r#""[${jsonencode({ a = x, b = 1 })}]""#, json!(r#"[{"a":1,"b":1}]"#), Unsure),
        (r#""[${jsonencode({ a = x, b = 1 })}]""#, json!(r#"[{"a":1,"b":2}]"#), Different),
        (r#""{${jsonencode(x)}:1}""#, json!(r#"{"a":1}"#), Unsure),
        (template, json!(r#"{"Resource":"arn:b/*","Action":["s3:Get"]}"#), Unsure),
        (template, json!(r#"{"Resource":"arn:b/*","Action":["s3:*"]}"#), Different),
        (template, json!(r#"{"Resource":"arn:b","Action":["s3:Get"]}"#), Different),
        (r#""{ \"a\": ${x} }""#, json!(r#"{"a":1,"b":2}"#), Unsure),
        (r#"[x, "a-${x}"]"#, json!(["a-1", "b"]), Unsure),
        (r#"[x, "a-${x}"]"#, json!(["c", "b"]), Different),
        (r#"[x, "a", "a"]"#, json!(["a", "b", "c"]), Different),
        (r#"true ? 1 : x"#, json!(2), Different),
    ];
    check(false, &cases);
}

#[test]
fn only_a_schema_converts_a_value() {
    for (expr, old, typed, untyped) in [
        ("1", json!("1"), Same, Different),
        ("true ? 1 : x", json!(1), Same, Unsure),
        (r#"["a", "b"]"#, json!(["b", "a"]), Unsure, Different),
        (r#"toset(["a", "b"])"#, json!(["b", "a"]), Same, Same),
        ("{ a = 1 }", json!({"a": 1, "b": null}), Same, Different),
        ("policy", json!(POLICY.replace(':', ": ").replace("s3: ", "s3:")), Same, Unsure),
    ] {
        check(false, &[(expr, old.clone(), typed)]);
        check(true, &[(expr, old, untyped)]);
    }
}

#[test]
fn a_document_in_another_layout_may_have_come_from_other_code() {
    let expr = "jsonencode({ at = timestamp(), n = 1 })";
    let cases = [
        (expr, json!(r#"{"at":"2025-03-04T05:06:07Z","n":1}"#), Same),
        (expr, json!(r#"{"n": 1, "at": "2025-03-04T05:06:07Z"}"#), Unsure),
        (expr, json!(r#"{"at":"2025-03-04T05:06:07Z","n":2}"#), Different),
        ("jsonencode([policy])", json!(json!([POLICY]).to_string()), Unsure),
    ];
    check(false, &cases);
}
