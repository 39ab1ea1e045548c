use serde_json::{Value, json};

use crate::report::tests::{every_format, report_with, update};
use crate::report::{Report, to_json};

use super::*;

const SECRET: &str = "Zq7<marked&value>9x";

fn secrets(config: &Config) -> Secrets {
    let plan = json!({
        "planned_values": {},
        "variables": {"a": {"value": SECRET}, "b": {"value": ["payments", "true", "1", "first line\n second line\n"]}},
        "configuration": {"root_module": {"variables": {"a": {"sensitive": true}, "b": {"sensitive": true}}}},
    });
    Secrets::of(&crate::plan::json::parse(&plan.to_string()), config)
}

fn masked(value: impl Into<Value>) -> String {
    let secrets = secrets(&Config::default());
    let masked = Masker::new(&secrets, &AttrPath::attribute("x"), false).old(value.into(), &Mask::default());
    masked.as_str().map_or_else(|| masked.to_string(), str::to_owned)
}

fn report(plan: Value) -> Report {
    report_with(&plan, |_| {})
}

#[test]
fn an_address_is_not_cut_inside_a_key() {
    for secret in ["Zq7].x9k", "Zq7\"].x9k", "Zq7].x[9k"] {
        let plan = json!({
            "planned_values": {},
            "variables": {"a": {"value": secret}},
            "configuration": {"root_module": {"variables": {"a": {"sensitive": true}}}},
        });
        let secrets = Secrets::of(&crate::plan::json::parse(&plan.to_string()), &Config::default());
        for address in ["module.m[KEY].t.n[0]", "module.m[0].t.n[KEY]", "module.m[KEY].module.n[KEY].t.n[KEY]"] {
            let shown = secrets.address(&address.replace("KEY", &json!(secret).to_string()));
            assert_eq!(shown, address.replace("KEY", "\"(sensitive value)\""));
        }
    }
}

#[test]
fn a_teams_pattern_can_pick_a_key_by_the_name_after_it() {
    let mut config = Config::default();
    config.secret_patterns.push(Regex::new(r#""[^"]*"\]\.vault"#).unwrap());
    assert!(!secrets(&config).address(r#"module.m["acme"].vault_policy.n"#).contains("acme"));
}

#[test]
fn text_that_was_clean_is_masked_once_a_later_plan_marks_it() {
    let mut secrets = secrets(&Config::default());
    assert_eq!(secrets.message("open sesame 4711"), "open sesame 4711");
    let later = json!({
        "planned_values": {},
        "variables": {"c": {"value": "open sesame 4711"}},
        "configuration": {"root_module": {"variables": {"c": {"sensitive": true}}}},
    });
    secrets.add(&crate::plan::json::parse(&later.to_string()));
    assert_eq!(secrets.message("open sesame 4711"), SENSITIVE);
}

#[test]
fn copies_of_a_marked_value_are_masked_in_any_spelling() {
    use base64::prelude::*;
    assert_eq!(masked(format!("a={SECRET}/b")), "a=(sensitive value)/b");
    assert_eq!(masked(r#"x "Zq7\u003cmarked\u0026value\u003e9x""#), r#"x "(sensitive value)""#);
    assert_eq!(masked(r#"["\u005aq7<marked&value>9x"]"#), r#"["(sensitive value)"]"#);
    assert_eq!(masked("/?q=Zq7%3Cmarked%26value%3E9x"), "/?q=(sensitive value)");
    for prefix in ["", "a", "ab"] {
        assert_eq!(masked(BASE64_STANDARD.encode(format!("{prefix}{SECRET}!"))), SENSITIVE);
    }
    assert_eq!(
        masked("a: |\r\n  first line\r\n   second line\r\n"),
        format!("a: |\r\n  {SENSITIVE}\r\n   {SENSITIVE}\r\n")
    );
    assert_eq!(masked(json!({SECRET: 1})), r#"{"(sensitive value)":1}"#);
}

#[test]
fn a_document_that_cannot_be_masked_in_parts_is_masked_whole() {
    let mut across_tokens = Config::default();
    across_tokens.secret_patterns.push(Regex::new(r#"pin": *\d+"#).unwrap());
    let document = json!(r#"{"pin": 12, "password": "hunter2"}"#);
    let secrets = secrets(&across_tokens);
    assert_eq!(Masker::new(&secrets, &AttrPath::attribute("x"), false).old(document, &Mask::default()), SENSITIVE);

    let nested = (0..=DEEPEST_EMBEDDING).fold("hunter2".to_owned(), |inner, _| json!({"key": inner}).to_string());
    assert!(!masked(nested).contains("hunter2"));
}

#[test]
fn values_are_masked_by_the_name_next_to_them() {
    let texts = [
        "export DB_PASSWORD=hunter2 && run",
        "Server=db;Password=hunter2;",
        "db:\n  password: hunter2\n  host: h",
        "api_key: |\n  hunter2\n  hunter2\nhost: h",
        "credentials:\n  user: hunter2\nhost: h",
        "env:\n- name: API_TOKEN\n  value: hunter2\n",
        "env:\n- value: hunter2\n  name: API_TOKEN\n",
        "data:\n  a: hunter2\nkind: Secret\n",
        "run --password hunter2 --verbose",
        "<user><password>hunter2</password></user>",
        "curl -H 'Authorization: hunter2'",
        r#"echo "{\"secret\": \"a hunter2\"}""#,
        r#"{"a": "{\"auth\": {\"client_secret\": [\"hunter2\"]}}"}"#,
        r#"[{"ParameterValue": "hunter2", "ParameterKey": "DbPassword"}]"#,
        r#"{"command": ["--token", "hunter2"]}"#,
        r#"{"password": "hunter2", "password": ""}"#,
        "postgres://app:hun@hunter2@db/x",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\nhunter2, cut off",
        "ghp_hunter2hunter2hunter2hunter2",
    ];
    for text in texts {
        assert!(!masked(text).contains("hunter2"), "{}", masked(text));
    }
    assert_eq!(masked(texts[3]), "api_key: |\n  (sensitive value)\n  (sensitive value)\nhost: h");
}

#[test]
fn what_only_points_to_a_secret_is_shown() {
    let texts = [
        "arn:aws:secretsmanager:eu-west-1:1:secret:db-AbCdEf",
        r#"{"secrets":[{"name":"DB_PASSWORD","valueFrom":"arn:aws:ssm:::parameter/db"}]}"#,
        r#"{"StringLike":{"token.actions.githubusercontent.com:sub":"repo:a/b:*"}}"#,
        "env:\n- name: REGION\n  value: eu\n- name: DB_PASSWORD\n  value: ${DB}\n",
        "https://example.com:8443/users/@me",
        "true, 1 and repay",
    ];
    for text in texts {
        assert_eq!(masked(text), text);
    }
}

#[test]
fn patches_keep_their_expressions_and_lose_their_secrets() {
    let key_line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let patch = format!(
        "@@ -9,9 +9,9 @@\n {key_line}\n hunter2==\n -----END PRIVATE KEY-----\n   password = var.password\n\
         -  token    = \"hunter2\"\n+  secret = <<-EOT\n+    hunter2\n+  EOT\n   set {{\n     name  = \"auth.password\"\n\
         \x20    value = \"hunter2\"\n   }}\n+  size = 2\n"
    );
    let shown = secrets(&Config::default()).code(&patch);
    assert!(!shown.contains("hunter2") && !shown.contains(key_line), "{shown}");
    assert!(shown.contains("password = var.password\n") && shown.ends_with("+  size = 2\n"), "{shown}");
    assert_eq!(shown.lines().count(), patch.lines().count());
}

#[test]
fn everyday_marked_values_leave_addresses_alone() {
    let secrets = secrets(&Config::default());
    let address = r#"module.payments["payments"].a.b[1]"#;
    assert_eq!(secrets.address(address), address);
    assert_eq!(secrets.address(&format!("a.b[\"{SECRET}\"]")), r#"a.b["(sensitive value)"]"#);
    assert_eq!(masked("payments"), SENSITIVE);
}

#[test]
fn exposure_covers_names_copies_keys_and_the_teams_patterns() {
    let mut config = Config::default();
    config.secret_patterns.push(Regex::new("acme-[0-9]+").unwrap());
    let (secrets, plain) = (secrets(&config), AttrPath::attribute("x"));
    assert!(secrets.exposes(&AttrPath::attribute("password"), &json!("x")));
    assert!(secrets.exposes(&plain, &json!({"a": [SECRET]})));
    assert!(secrets.exposes(&plain, &json!("id acme-42")));
    assert!(secrets.exposes(&plain.child(Step::Key(SECRET.into())), &json!(1)));
    assert!(!secrets.exposes(&plain, &json!({"kms_key_id": "alias/a", "n": 1})));
}

#[test]
fn either_sides_mark_masks_both_and_the_resources_own_short_copies() {
    let mut change = update(
        "a.b",
        json!({"input": "71", "output": "71", "size": "71"}),
        json!({"input": "82", "output": "82", "size": 2}),
    );
    change["change"]["after_sensitive"] = json!({"input": true});
    let report = report(json!({"resource_changes": [change]}));
    let shown: Vec<_> = report.plans[0].resources[0].attributes.iter().map(|it| json!([it.before, it.after])).collect();
    assert_eq!(shown, [json!([SENSITIVE, NEW_SENSITIVE]), json!([SENSITIVE, NEW_SENSITIVE]), json!(["71", 2])]);
}

#[test]
fn a_mark_anywhere_in_the_plan_masks_its_copies() {
    let marked = json!({"actions": ["no-op"], "before": {"v": "Copy-1"}, "before_sensitive": {"v": true}});
    let state = |mode| {
        json!({"values": {"root_module": {"resources": [
        {"address": "s.t", "mode": mode, "values": {"v": "Copy-1"}, "sensitive_values": {"v": true}}]}}})
    };
    let module = json!({"variables": {"v": {"sensitive": true}}});
    let sources = [
        ("resource_drift", json!([{"address": "s.t", "change": marked}])),
        ("output_changes", json!({"o": marked})),
        ("prior_state", state("managed")),
        ("prior_state", state("data")),
        ("variables", json!({"db_password": {"value": "Copy-1"}})),
        ("configuration", json!({"root_module": {"variables": {"v": {"sensitive": true, "default": "Copy-1"}}}})),
        (
            "configuration",
            json!({"root_module": {"module_calls": {"m": {
            "expressions": {"v": {"constant_value": "Copy-1"}}, "module": module}}}}),
        ),
    ];
    for (key, source) in sources {
        let plan =
            json!({"resource_changes": [update("a.b", json!({"x": "a Copy-1"}), json!({"x": "b"}))], key: source});
        assert_eq!(report(plan).plans[0].resources[0].attributes[0].before, "a (sensitive value)", "{key}");
    }
}

#[test]
fn a_plan_with_no_marks_is_masked_by_types_and_names() {
    let mut password = update("random_password.p", json!({"result": "Copy-1"}), json!({}));
    password["type"] = json!("random_password");
    let database = update("db.d", json!({"password": "Copy-2"}), json!({"password": "Copy-2", "size": 2}));
    let user = update("vm.v", json!({"script": "login Copy-1 Copy-2"}), json!({}));
    let report = report(json!({"terraform_version": "0.13.7", "resource_changes": [password, database, user]}));
    assert!(!to_json(&report).contains("Copy-") && to_json(&report).contains("does not mark"));
}

#[test]
fn a_changed_value_is_masked_by_the_unchanged_name_beside_it() {
    let side = |value| json!({"set": [{"name": "db.password", "value": value}]});
    let report = report(json!({"resource_changes": [update("a.b", side("hunter2"), side("hunter3"))]}));
    assert!(!every_format(&report).contains("hunter"));
}

#[test]
fn predictions_notes_and_hidden_sides_are_masked() {
    let mut change = update("a.b", json!({"x": {"k": SECRET}, "y": [HIDDEN_BEFORE]}), json!({"y": [HIDDEN_AFTER]}));
    change["change"]["after_unknown"] = json!({"x": true});
    change["change"]["before_sensitive"] = json!({"x": {"k": true}});
    let report = report_with(&json!({"resource_changes": [change]}), |triage| {
        triage.findings[0].leaves[0].predicted = Some(json!({"other": "hunter2"}));
        triage.findings[0].notes.push(format!("It holds {SECRET}."));
    });
    let shown = every_format(&report);
    assert!(
        !["hunter2", "Zq7", "hidden before", "hidden after"].iter().any(|secret| shown.contains(secret)),
        "{shown}"
    );
}

fn masked_beside(secret: &str, text: &str) -> String {
    let mut secrets = Secrets::default();
    secrets.marked.copies.add(secret);
    secrets.message(text).replace(SENSITIVE, "…")
}

#[test]
fn short_and_symbolic_secrets_are_masked_as_words() {
    for (secret, text, shown) in [
        ("4821", "pin 4821, port 48210", "pin …, port 48210"),
        ("48213", "code48213 148213", "code… 148213"),
        ("100", "10.0.0.0/8 at 100", "10.0.0.0/8 at …"),
        ("marlin", "mysql -pmarlin marlins", "mysql -p… marlins"),
        ("!tuna7#", "x=!tuna7#;", "x=…;"),
        ("!@#$%^&*", "x=%21%40%23%24%25%5E%26%2A", "x=…"),
        ("пароль", "ПАРОЛЬ!", "…!"),
        ("dev", "app-dev", "app-dev"),
    ] {
        assert_eq!(masked_beside(secret, text), shown);
    }
}

#[test]
fn the_everyday_words_of_a_secret_stay_visible() {
    let document = "host: db.internal\nregion: eu-west-1\nreplicas: 2\nrole: arn:aws:iam::123456789012:role/app\n\
                    image: nginx:1.25\nlogin: Winter-Harbour\nseed: ProductionX7k2Qm9Lw4\n";
    let ordinary =
        "production region: eu-west-1, replicas: 2, db.internal nginx:1.25 arn:aws:iam::123456789012:role/app";
    assert_eq!(masked_beside(document, ordinary), ordinary);
    assert_eq!(masked_beside(document, "as Winter-Harbour with x7k2qm9l"), "as … with …");
    assert_eq!(
        masked_beside("postgres://app:Vq8z3Kp1@db.example.com/app", "db.example.com Vq8z3Kp1"),
        "db.example.com …"
    );
}

#[test]
fn a_cut_of_a_large_secret_is_found() {
    use sha2::{Digest, Sha256};
    let large: String = (0..2000).map(|line: u32| hex::encode(Sha256::digest(line.to_le_bytes()))).collect();
    for start in (0..large.len() - 24).step_by(997) {
        assert_eq!(
            masked_beside(&large[start.saturating_sub(3000)..large.len().min(start + 3000)], &large[start..start + 24]),
            "…"
        );
    }
}

#[test]
fn random_text_is_masked_unless_it_is_a_hash_an_id_or_exempt() {
    let key = "hT4mZq9Lw2Xc7Rb5Nv8Kd3Jf";
    assert_eq!(masked(format!("MAILER={key} https://example.com/hook/{key}")).matches(SENSITIVE).count(), 2);
    assert_eq!(masked(json!({"secret_id": key})), r#"{"secret_id":"(sensitive value)"}"#);
    for block in [
        format!("-----BEGIN CERTIFICATE-----\n{key}"),
        format!("-----BEGIN VPN KEY-----\n{key}\n-----END VPN KEY-----"),
    ] {
        assert!(!masked(block).contains(key));
    }
    for public in [
        json!({"source_code_hash": key, "build_ids": [key]}),
        json!(format!(r#"{{"checksum": "{key}"}}"#)),
        json!(format!("ssh-ed25519 {key} me")),
        json!(format!("-----BEGIN CERTIFICATE-----\n{key}\n-----END CERTIFICATE-----")),
        json!("AmazonEC2ContainerRegistryReadOnly ELBSecurityPolicy-TLS13-1-2-2021-06 Standard_D4s_v3"),
        json!("/subscriptions/0b1f6471-1bf0-4dda-aec3-cb9272f09590/resourceGroups/Rg1/providers/Microsoft.Web"),
        json!("%7B%22Version%22%3A%222012-10-17%22%2C%22Statement%22%3A%5B%5D%7D"),
    ] {
        assert!(!masked(public.clone()).contains(SENSITIVE), "{public}");
    }

    let secrets = secrets(&Config::parse("public_paths = ['x[*].build']").unwrap());
    let value = json!([{"build": [key, SECRET], "other": key}]);
    let shown = Masker::new(&secrets, &AttrPath::attribute("x"), false).old(value, &Mask::default());
    assert_eq!(shown, json!([{"build": [key, SENSITIVE], "other": SENSITIVE}]));
}

#[test]
fn what_cannot_be_searched_masks_more() {
    let deep = |inner: &str| format!("{}{inner}{}", "[".repeat(200), "]".repeat(200));
    assert_eq!(masked(deep(r#"{"key": "hunter2"}"#)), SENSITIVE);
    assert_eq!(masked(format!("a %{}41", "25".repeat(20))), SENSITIVE);

    let change = format!(
        r#"{{"actions": ["no-op"], "before": {{"v": {}}}, "before_sensitive": {{"v": true}}}}"#,
        deep(r#""marlin", 4821"#)
    );
    let plan = format!(r#"{{"planned_values": {{}}, "resource_changes": [{{"address": "a.b", "change": {change}}}]}}"#);
    let secrets = Secrets::of(&crate::plan::json::parse(&plan), &Config::default());
    assert_eq!(secrets.message("marlin, 4821"), format!("{SENSITIVE}, {SENSITIVE}"));
}

#[test]
fn a_marked_document_that_its_resource_repeats_in_another_layout_is_masked() {
    let side = |word: &str| json!({"values": [format!("login: {word}\nlevel: info\n"), format!("size: {word}s\nlevel: 1")], "echo": json!({"level": "info", "login": word}).to_string()});
    let mut change = update("a.b", side("marlin"), side("turbot"));
    change["change"]["before_sensitive"] = json!({"values": [true]});
    let report = report(json!({"resource_changes": [change]}));
    let attributes = &report.plans[0].resources[0].attributes;
    assert_eq!(attributes[0].before, SENSITIVE);
    assert_eq!(attributes[1].before, json!([SENSITIVE, "size: marlins\nlevel: 1"]));
}

proptest::proptest! {
    #[test]
    fn any_text_can_be_searched(pieces in proptest::collection::vec(
        r#"password|name|value|kind|Secret|--|<<|é|://|[ \n"'\\:=<>{}\[\]@|+-]|[a-zA-Z0-9]{1,12}"#, 0..24,
    )) {
        let (secrets, text) = (secrets(&Config::default()), pieces.concat() + SECRET);
        for shown in [secrets.code(&text), secrets.prose(&text), masked(text)] {
            proptest::prop_assert!(!shown.contains(SECRET));
        }
    }
}
