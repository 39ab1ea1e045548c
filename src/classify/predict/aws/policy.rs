//! Renders `aws_iam_policy_document` from all of its arguments, with holes where they are unknown, or not at all.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::equivalence::empty::is_empty;
use crate::source::eval::{Data, Entries, Mark, Val};

/// The attributes that the read gives, as opposed to its arguments.
const RESULTS: [&str; 3] = ["id", "json", "minified_json"];
const TEXT_LISTS: [&str; 6] = ["actions", "not_actions", "resources", "not_resources", "identifiers", "values"];
const DOCUMENT_LISTS: [&str; 2] = ["source_policy_documents", "override_policy_documents"];
/// Stands for the name of an item of those.
const DOCUMENT: &str = "document";
const ELEMENTS: [&str; 9] =
    ["Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Principal", "NotPrincipal", "Condition"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: Option<String>,
    policy_id: Option<String>,
    statement: Option<Vec<Statement>>,
    source_json: Option<String>,
    override_json: Option<String>,
    source_policy_documents: Option<Vec<Option<String>>>,
    override_policy_documents: Option<Vec<Option<String>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Statement {
    sid: Option<String>,
    effect: Option<String>,
    actions: Option<Vec<String>>,
    not_actions: Option<Vec<String>>,
    resources: Option<Vec<String>>,
    not_resources: Option<Vec<String>>,
    principals: Option<Vec<Principals>>,
    not_principals: Option<Vec<Principals>>,
    condition: Option<Vec<Condition>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Principals {
    #[serde(rename = "type")]
    kind: String,
    identifiers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Condition {
    test: String,
    variable: String,
    values: Vec<String>,
}

pub(super) fn results(arguments: &Val) -> Entries {
    let mut holes = Holes::default();
    let given = arguments.entries().into_iter().flatten().filter(|(name, _)| !RESULTS.contains(&name.as_str()));
    let document: Value = given.map(|(name, value)| (name, holes.argument(name, value))).collect();
    let policy = serde_json::from_value(document).ok().and_then(render);
    let rendered = policy.and_then(|policy| {
        let text = if holes.0.is_empty() {
            policy.to_string().into()
        } else {
            Val::from(Data::Json(holes.restore(&policy)?.into()))
        };
        Some(text.with(&[Mark::Policy]))
    });
    rendered
        .into_iter()
        .flat_map(|policy| ["json", "minified_json"].map(|name| (name.to_owned(), policy.clone())))
        .collect()
}

/// What is not known goes through the rendering as a NUL and its number here.
#[derive(Default)]
struct Holes(Vec<Val>);

impl Holes {
    /// The schema turns every number and boolean into a string.
    fn argument(&mut self, name: &str, value: &Val) -> Value {
        if let Some(items) = value.items() {
            return items
                .iter()
                .map(|item| self.argument(if DOCUMENT_LISTS.contains(&name) { DOCUMENT } else { "" }, item))
                .collect();
        }
        if let Some(entries) = value.entries() {
            return entries.iter().map(|(key, item)| (key, self.argument(key, item))).collect();
        }
        match (value.text(), &value.data) {
            (Some(text), _) => (*text).into(),
            (_, Data::Null) => Value::Null,
            (_, Data::Json(inner)) if name == DOCUMENT => self.argument("", inner).to_string().into(),
            _ if name == DOCUMENT => {
                json!({"Statement": [self.add(Val::unknown().with(&[Mark::Policy]))]}).to_string().into()
            }
            _ if TEXT_LISTS.contains(&name) => json!([self.add(value.clone())]),
            _ => self.add(value.clone()),
        }
    }

    fn add(&mut self, hole: Val) -> Value {
        self.0.push(hole);
        format!("\0{}", self.0.len() - 1).into()
    }

    /// `None` if a key is not known.
    fn restore(&self, rendered: &Value) -> Option<Val> {
        match rendered {
            Value::String(text) if text.starts_with('\0') => self.0.get(text[1..].parse::<usize>().ok()?).cloned(),
            Value::Array(items) => items.iter().map(|item| self.restore(item)).collect(),
            Value::Object(entries) => {
                let restore = |(key, item): (&String, _)| {
                    Some((key.clone(), self.restore(item)?)).filter(|_| !key.starts_with('\0'))
                };
                entries.iter().map(restore).collect::<Option<Entries>>().map(Val::from)
            }
            scalar => Some(scalar.into()),
        }
    }
}

/// The provider reads a document's keys in any case and drops those that it does not know. We render only plain ones.
fn is_plain(document: &Value) -> bool {
    let has_only = |value: &Value, keys: &[&str]| {
        value.as_object().is_some_and(|it| it.keys().all(|key| keys.contains(&key.as_str())))
    };
    let is_hole = |statement: &Value| statement.as_str().is_some_and(|text| text.starts_with('\0'));
    has_only(document, &["Version", "Id", "Statement"])
        && statements_of(document).iter().all(|it| has_only(it, &ELEMENTS) || is_hole(it))
}

fn statements_of(document: &Value) -> &[Value] {
    document.get("Statement").map_or(&[], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
}

fn render(document: Document) -> Option<Value> {
    let parse = |texts: Vec<Option<String>>| {
        texts
            .into_iter()
            .flatten()
            .filter(|text| !text.is_empty())
            .map(|text| crate::json::value(&text).filter(is_plain))
            .collect::<Option<Vec<Value>>>()
    };
    let sources = parse([vec![document.source_json], document.source_policy_documents.unwrap_or_default()].concat())?;
    let overrides =
        parse([document.override_policy_documents.unwrap_or_default(), vec![document.override_json]].concat())?;
    let own = json!({
        "Version": document.version.as_deref().unwrap_or("2012-10-17"),
        "Id": document.policy_id,
        "Statement": document.statement.into_iter().flatten().map(statement).collect::<Vec<_>>(),
    });

    // Later documents win: by statement where they share a `Sid`, and for the `Id`. The newest version wins.
    let mut policy = Map::new();
    let mut statements = Vec::<Value>::new();
    for layer in sources.iter().chain([&own]).chain(&overrides) {
        if layer["Id"].as_str().is_some_and(|id| !id.is_empty()) {
            policy.insert("Id".to_owned(), layer["Id"].clone());
        }
        if layer["Version"].as_str() > policy.get("Version").and_then(Value::as_str) {
            policy.insert("Version".to_owned(), layer["Version"].clone());
        }
        for new in statements_of(layer) {
            let sid = new["Sid"].as_str().filter(|sid| !sid.is_empty());
            match statements.iter_mut().find(|old| sid.is_some() && old["Sid"].as_str() == sid) {
                Some(old) => *old = new.clone(),
                None => statements.push(new.clone()),
            }
        }
    }
    policy.insert("Statement".to_owned(), statements.into());
    Some(policy.into())
}

fn statement(statement: Statement) -> Value {
    let mut conditions = BTreeMap::<String, BTreeMap<String, Vec<String>>>::new();
    for condition in statement.condition.into_iter().flatten() {
        conditions.entry(condition.test).or_default().entry(condition.variable).or_default().extend(condition.values);
    }
    let tests = |(test, keys): (String, BTreeMap<_, _>)| {
        (test, keys.into_iter().map(|(key, values)| (key, with_variables(values))).collect::<Value>())
    };
    let elements = [
        ("Sid", statement.sid.into()),
        ("Effect", statement.effect.as_deref().unwrap_or("Allow").into()),
        ("Action", one_or_list(statement.actions.unwrap_or_default())),
        ("NotAction", one_or_list(statement.not_actions.unwrap_or_default())),
        ("Resource", with_variables(statement.resources.unwrap_or_default())),
        ("NotResource", with_variables(statement.not_resources.unwrap_or_default())),
        ("Principal", principals(statement.principals.unwrap_or_default())),
        ("NotPrincipal", principals(statement.not_principals.unwrap_or_default())),
        ("Condition", conditions.into_iter().map(tests).collect()),
    ];
    elements.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}

fn principals(blocks: Vec<Principals>) -> Value {
    if matches!(&blocks[..], [only] if only.kind == "*" && only.identifiers == ["*"]) {
        return "*".into();
    }
    let mut by_kind = BTreeMap::<String, Vec<String>>::new();
    for block in blocks {
        by_kind.entry(block.kind).or_default().extend(block.identifiers);
    }
    by_kind.into_iter().map(|(kind, identifiers)| (kind, with_variables(identifiers))).collect()
}

/// `&{…}` is how the data source spells a policy variable.
fn with_variables(values: Vec<String>) -> Value {
    one_or_list(values.into_iter().map(|value| value.replace("&{", "${")).collect())
}

fn one_or_list(values: Vec<String>) -> Value {
    match <[String; 1]>::try_from(values) {
        Ok([only]) => only.into(),
        Err(several) => several.into(),
    }
}
