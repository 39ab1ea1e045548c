//! The plan's `configuration` as modules, so that references can be followed without source.

use serde_json::Value;

use super::hcl;
use super::module::Module;
use super::syntax::{Attribute, Block, Expr};
use crate::plan::configuration::ModuleConfig;

pub(crate) fn module(config: &ModuleConfig) -> Module {
    let mut module = Module { summary: true, ..Module::default() };
    for resource in &config.resources {
        let Ok(expressions) = resource.expressions.parse() else { continue };
        let repetition = [&resource.count_expression, &resource.for_each_expression];
        module.blocks.insert(resource.address.clone(), with_meta(body(&expressions), repetition, &resource.depends_on));
    }
    for (name, call) in &config.module_calls {
        let repetition = [&call.count_expression, &call.for_each_expression];
        let block = with_meta(body(&call.expressions), repetition, &call.depends_on);
        // Its labels are the variables that it can set.
        let labels = call.module.variables.keys().cloned().collect();
        module.blocks.insert(format!("module.{name}"), Block { kind: "module".to_owned(), labels, ..block });
    }
    for (name, variable) in &config.variables {
        let attributes = vec![
            attribute("default", Expr::Literal(variable.default.clone())),
            attribute("sensitive", Expr::Literal(variable.sensitive.into())),
        ];
        module.blocks.insert(format!("var.{name}"), Block { attributes, ..Block::default() });
    }
    for (name, output) in &config.outputs {
        let attributes = vec![
            attribute("value", expr(&output.expression)),
            attribute("sensitive", Expr::Literal(output.sensitive.into())),
        ];
        module.blocks.insert(format!("output.{name}"), Block { attributes, ..Block::default() });
    }
    module
}

fn attribute(name: &str, value: Expr) -> Attribute {
    Attribute { name: name.to_owned(), value, span: None }
}

fn with_meta(mut block: Block, repetition: [&Value; 2], depends_on: &[String]) -> Block {
    let given = ["count", "for_each"].into_iter().zip(repetition).filter(|(_, summary)| !summary.is_null());
    block.attributes.extend(given.map(|(name, summary)| attribute(name, expr(summary))));
    if !depends_on.is_empty() {
        let targets = depends_on.iter().map(|target| hcl::expression(target));
        block.attributes.push(attribute("depends_on", Expr::List(targets.collect())));
    }
    block
}

pub(crate) fn body(expressions: &Value) -> Block {
    let mut block = Block::default();
    for (name, summary) in expressions.as_object().into_iter().flatten() {
        let nested = |inner| Block { kind: name.clone(), ..body(inner) };
        match summary {
            Value::Array(items) => block.blocks.extend(items.iter().map(nested)),
            single if !is_expression(single) => block.blocks.push(nested(single)),
            _ => block.attributes.push(attribute(name, expr(summary))),
        }
    }
    block
}

fn is_expression(summary: &Value) -> bool {
    summary.as_object().is_some_and(|keys| keys.keys().all(|key| key == "constant_value" || key == "references"))
}

fn expr(summary: &Value) -> Expr {
    if let Some(constant) = summary.get("constant_value").filter(|_| summary["references"].is_null()) {
        // A template in a JSON file is given as its own text.
        let is_template = ["${", "%{"].iter().any(|opening| constant.to_string().contains(opening));
        return if is_template { Expr::Unreadable } else { Expr::Literal(constant.clone()) };
    }
    // Each reference is followed by its own prefixes, which add nothing.
    let mut previous = "";
    let references = summary["references"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let longest = references.filter(|reference| {
        let is_prefix = previous.strip_prefix(reference).is_some_and(|rest| rest.starts_with(['.', '[']));
        previous = reference;
        !is_prefix
    });
    Expr::Summary(longest.map(hcl::expression).collect())
}
