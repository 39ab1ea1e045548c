//! Conditionals, `for`, `try` and `can`.

use std::collections::BTreeMap;

use super::expression::{Evaluator, object};
use super::mark::Mark;
use super::unify;
use super::value::Val;
use crate::source::syntax::{Access, Expr, For};

/// Why Terraform might fail on an expression that has a value here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    None,
    /// It is valid for the likely types, but the types are not known.
    Types,
    /// A part of it could not be evaluated.
    Unknown,
}

impl Evaluator<'_> {
    pub(super) fn suspect(&mut self, doubt: Doubt) {
        self.doubt = self.doubt.map(|earlier| earlier.max(doubt));
    }

    /// Evaluates an expression whose failure does not end Terraform's run.
    fn guarded(&mut self, expr: &Expr) -> (Val, Doubt) {
        let outer = self.doubt.replace(Doubt::None);
        let value = self.eval(expr);
        let doubt = std::mem::replace(&mut self.doubt, outer).filter(|_| !value.is_error());
        (value, doubt.unwrap_or(Doubt::None))
    }

    /// `try`.
    pub(super) fn first_success(&mut self, candidates: &[Expr]) -> Val {
        let mut failed = Vec::new();
        for (index, candidate) in candidates.iter().enumerate() {
            let (value, doubt) = self.guarded(candidate);
            match doubt {
                _ if value.is_error() => failed.push(value),
                Doubt::None => return value.derived_from(&failed),
                Doubt::Types => return value.derived_from(&failed).with(&[Mark::Guess]),
                Doubt::Unknown => {
                    let fallbacks = self.eval_all(&candidates[index + 1..]);
                    return Val::unknown().derived_from(failed.iter().chain([&value]).chain(&fallbacks));
                }
            }
        }
        Val::error().derived_from(&failed)
    }

    /// `can`.
    pub(super) fn succeeds(&mut self, candidate: &Expr) -> Val {
        let (value, doubt) = self.guarded(candidate);
        match doubt {
            Doubt::None => Val::from(!value.is_error()),
            Doubt::Types => Val::from(true).with(&[Mark::Guess]),
            Doubt::Unknown => Val::unknown(),
        }
        .derived_from([&value])
    }

    pub(super) fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Val {
        let condition = self.eval(condition);
        match condition.boolean() {
            Some(true) => self.choose(then, otherwise),
            Some(false) => self.choose(otherwise, then),
            None if condition.is_error() || condition.is_null() => Val::error(),
            None => Val::unknown().derived_from([&self.eval(then), &self.eval(otherwise)]),
        }
        .derived_from([&condition])
    }

    /// The result that is not chosen still has a say in the type.
    fn choose(&mut self, chosen: &Expr, other: &Expr) -> Val {
        let chosen = self.eval(chosen);
        if chosen.is_error() || (chosen.is_string() && self.doubt.is_none()) {
            return chosen;
        }
        let rival = self.rival(other);
        if !rival.is_bare_null() && !self.afford([&chosen, &rival]) {
            return chosen.obscured();
        }
        let unified = unify::exactly_beside(&chosen, &rival).unwrap_or_else(|| {
            self.suspect(Doubt::Types);
            unify::loosely_beside(&chosen, &rival)
        });
        // The type of the other result may rest on a guess.
        let is_guessed = rival.all_marks().iter().any(|mark| matches!(mark, Mark::Guess | Mark::Summarised));
        if is_guessed && !unified.is_string() { unified.with(&[Mark::Guess]) } else { unified }
    }

    /// A value with the type of a result that is not chosen. Terraform ignores its errors, but keeps its shape.
    fn rival(&mut self, expr: &Expr) -> Val {
        match expr {
            Expr::Template(_) => "".into(),
            Expr::List(items) => Val::tuple(items.iter().map(|item| self.rival(item))),
            Expr::Object(entries) if entries.iter().all(|entry| entry.key.as_str().is_some()) => {
                object(entries.iter().map(|entry| (self.eval(&entry.key), self.rival(&entry.value))).collect())
            }
            _ => match self.guarded(expr) {
                (value, _) if value.is_error() && fails_untyped(expr) => Val::literal(&serde_json::Value::Null),
                (value, Doubt::None) if !value.is_error() => value,
                // A declared type holds whatever the value.
                (value, _) if matches!(expr, Expr::Reference(_, keys) if keys.len() < 2) && !value.is_error() => value,
                _ => Val::unknown(),
            },
        }
    }

    pub(super) fn for_each(&mut self, each: &For) -> Val {
        let collection = self.eval(&each.collection);
        if collection.is_error() || collection.is_null() || collection.text().is_some() {
            return Val::error().derived_from([&collection]);
        }
        let Some(pairs) = collection.pairs() else {
            // One pass shows what the body depends on.
            let (condition, entry) = self.pass(each, Val::unknown(), Val::unknown());
            let parts = entry.iter().flat_map(|(key, value)| [key, value]);
            return Val::unknown().derived_from(parts.chain([&collection, &condition]));
        };
        if pairs.is_empty() && self.doubt.is_some() {
            self.check_condition(each);
        }
        let (mut conditions, mut entries, mut weight) = (Vec::new(), Vec::new(), 0);
        for (key, value) in pairs {
            if !self.afford([]) || !self.budget().has_room_for(weight) {
                conditions.push(Val::abandoned().derived_from([&collection]));
                break;
            }
            let (condition, entry) = self.pass(each, key, value);
            weight += entry.as_ref().map_or(0, |(_, value)| value.weight());
            conditions.push(condition);
            entries.extend(entry);
        }
        let built = match each.key {
            Some(_) => keyed(entries, each.groups),
            None => Val::tuple(entries.into_iter().map(|(_, value)| value)),
        };
        let is_certain = conditions.iter().all(|condition| condition.boolean().is_some());
        let result = match conditions.iter().any(|condition| condition.is_error() || condition.is_null()) {
            true => Val::error(),
            false if is_certain => built,
            false => built.obscured(),
        };
        result.derived_from(&conditions).with_marks_of(&collection)
    }

    /// The condition for one element, and its key and value unless it is left out.
    fn pass(&mut self, each: &For, key: Val, value: Val) -> (Val, Option<(Val, Val)>) {
        self.within(bindings(each, key, value), |inner| {
            let condition = each.condition.as_ref().map_or(true.into(), |condition| inner.eval(condition));
            let entry = (condition.boolean() != Some(false))
                .then(|| (each.key.as_ref().map_or_else(Val::null, |key| inner.eval(key)), inner.eval(&each.value)));
            (condition, entry)
        })
    }

    /// Terraform tries the condition once with unknown names, even if there is no element.
    fn check_condition(&mut self, each: &For) {
        let Some(condition) = &each.condition else { return };
        let mut pending = vec![condition];
        while let Some(part) = pending.pop() {
            if part.references().iter().any(|reference| each.binds(reference.names()[0])) {
                pending.extend(part.parts());
                continue;
            }
            let value = self.eval(part);
            if value.is_error() || (std::ptr::eq(part, condition) && value.boolean().is_none()) {
                self.suspect(Doubt::Unknown);
            }
        }
    }
}

fn bindings(each: &For, key: Val, value: Val) -> Vec<(String, Val)> {
    each.key_name.clone().map(|name| (name, key)).into_iter().chain([(each.value_name.clone(), value)]).collect()
}

/// Whether the expression has no type when it fails. A template, an operator or a splat keeps one.
fn fails_untyped(expr: &Expr) -> bool {
    let is_plain = |access: &Access| matches!(access, Access::Key(Expr::Literal(_) | Expr::Reference(..)));
    match expr {
        Expr::Reference(_, accesses) => accesses.iter().all(is_plain),
        other => matches!(other, Expr::Call(_)),
    }
}

/// The object that a `for` builds. A repeated key is an error unless the values are grouped.
fn keyed(entries: Vec<(Val, Val)>, groups: bool) -> Val {
    let built = object(entries.clone());
    match built.entries() {
        Some(_) if groups => {
            let mut grouped = BTreeMap::<String, Vec<Val>>::new();
            for (key, value) in entries {
                grouped.entry(key.text().unwrap_or_default().to_string()).or_default().push(value);
            }
            let tuples = grouped.into_iter().map(|(key, values)| (key, Val::tuple(values)));
            Val::object(tuples.collect()).with_marks_of(&built)
        }
        Some(distinct) if distinct.len() < entries.len() => Val::error().with_marks_of(&built),
        _ => built,
    }
}
