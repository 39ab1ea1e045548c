//! Walks an expression.

use super::control::Doubt;
use super::mark::Mark;
use super::template::concatenate;
use super::types::{Type, Typing};
use super::value::{Data, Entries, Val};
use super::{Budget, Environment, functions, operators};
use crate::source::hcl;
use crate::source::syntax::{Access, Call, Expr};

/// The most keys that name a thing rather than a part of it, as in `module.app["a"].output`.
const LONGEST_NAME: usize = 3;
/// Handling this much of a value costs one step.
const WEIGHT_PER_STEP: usize = 64;
const STEPS_PER_FILE: usize = 500;

pub(crate) struct Evaluator<'e> {
    environment: &'e dyn Environment,
    /// Names bound by `for`, dynamic blocks and templates, innermost last.
    bound: Vec<(String, Val)>,
    /// A template file sees only the names that it is given.
    in_template_file: bool,
    /// Whether what has been evaluated so far might fail in Terraform. `None` where a failure would have ended the
    /// run, so that it can be assumed not to happen.
    pub(super) doubt: Option<Doubt>,
}

impl<'e> Evaluator<'e> {
    pub(crate) fn new(environment: &'e dyn Environment) -> Self {
        Self { environment, bound: Vec::new(), in_template_file: false, doubt: None }
    }

    pub(super) fn within<T>(&mut self, names: Vec<(String, Val)>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.bound.len();
        self.bound.extend(names);
        let result = work(self);
        self.bound.truncate(outer);
        result
    }

    pub(super) fn budget(&self) -> &'e Budget {
        self.environment.budget()
    }

    pub(crate) fn eval(&mut self, expr: &Expr) -> Val {
        let budget = self.budget();
        let value = budget.deeper(|| budget.admit(self.eval_within_budget(expr))).unwrap_or_else(Val::abandoned);
        if value.is_opaque() {
            self.suspect(Doubt::Unknown);
        }
        value
    }

    pub(super) fn afford<'v>(&self, values: impl IntoIterator<Item = &'v Val>) -> bool {
        let weight = values.into_iter().map(Val::weight).fold(0, usize::saturating_add);
        self.budget().spend(1 + weight / WEIGHT_PER_STEP)
    }

    pub(super) fn eval_all(&mut self, exprs: &[Expr]) -> Vec<Val> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn eval_within_budget(&mut self, expr: &Expr) -> Val {
        match expr {
            Expr::Literal(value) => Val::literal(value),
            Expr::Template(parts) => {
                let parts = self.eval_all(parts);
                if self.afford(&parts) { concatenate(&parts) } else { Val::unknown().derived_from(&parts) }
            }
            Expr::Joined(each) => {
                let parts = self.for_each(each);
                match parts.items() {
                    Some(items) if self.afford([&parts]) => concatenate(items).with_marks_of(&parts),
                    _ if parts.is_error() => parts,
                    _ => parts.obscured(),
                }
            }
            Expr::List(items) => Val::tuple(self.eval_all(items)),
            Expr::Object(entries) => {
                object(entries.iter().map(|it| (self.eval(&it.key), self.eval(&it.value))).collect())
            }
            Expr::Reference(root, accesses) => self.reference(root, accesses),
            Expr::Traversal(base, accesses) => {
                let base = self.eval(base);
                self.access(base, accesses)
            }
            Expr::Call(call) => self.call(call),
            Expr::Conditional(parts) => self.conditional(parts),
            Expr::Unary(operator, operand) => operators::unary(*operator, &self.eval(operand)),
            Expr::Binary(operator, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.eval(operand));
                if !self.afford([&left, &right]) {
                    return Val::unknown().derived_from([&left, &right]);
                }
                // Only recent versions skip the side that does not decide.
                if operators::is_logical(*operator) && (left.boolean().is_none() || right.boolean().is_none()) {
                    self.suspect(Doubt::Unknown);
                }
                operators::binary(*operator, &left, &right)
            }
            Expr::For(each) => self.for_each(each),
            Expr::Summary(references) => summarised(&self.eval_all(references)),
            Expr::Unreadable => Val::unknown(),
        }
    }

    fn reference(&mut self, root: &str, accesses: &[Access]) -> Val {
        if let Some((_, value)) = self.bound.iter().rev().find(|(name, _)| name == root) {
            return self.access(value.clone(), accesses);
        }
        if self.in_template_file {
            return Val::unknown();
        }
        let leading = accesses.iter().take(LONGEST_NAME).map_while(|access| match access {
            Access::Key(key) => Some(self.eval(key)),
            Access::Splat(_) => None,
        });
        let keys: Vec<_> = leading.collect();
        let (named, used) = self.environment.resolve(root, &keys);
        let named = named.derived_from(keys.iter().take(used));
        let value = keys.iter().skip(used).fold(named, |value, key| self.index(&value, key));
        self.access(value, &accesses[keys.len()..])
    }

    fn access(&mut self, base: Val, accesses: &[Access]) -> Val {
        accesses.iter().fold(base, |value, access| match access {
            Access::Key(key) => {
                let key = self.eval(key);
                self.index(&value, &key)
            }
            Access::Splat(each) => self.splat(&value, each),
        })
    }

    fn index(&mut self, value: &Val, key: &Val) -> Val {
        let part = value.get(key);
        if part.is_opaque() {
            self.suspect(Doubt::Unknown);
        } else if value.may_be_set() {
            self.suspect(Doubt::Types);
        }
        part
    }

    fn splat(&mut self, value: &Val, each: &[Access]) -> Val {
        let items = match (&value.data, value.typing()) {
            (Data::Error, _) => return value.clone(),
            _ if value.is_opaque() || !self.afford([value]) => return value.obscured(),
            (Data::Null, Typing::Exact(Type::List(_) | Type::Set(_) | Type::Tuple(_))) => {
                return Val::error().with_marks_of(value);
            }
            (Data::Null, _) => &[],
            _ => value.items().unwrap_or(std::slice::from_ref(value)),
        };
        // The type decides whether a null can be spread, and whether what is read from no element exists.
        if items.is_empty() && (*value.typing() == Typing::Unsure || (!value.is_null() && !each.is_empty())) {
            self.suspect(Doubt::Types);
        }
        let results: Vec<_> = items.iter().map(|item| self.access(item.clone(), each)).collect();
        match (value.items(), value.typing()) {
            (None, _) | (_, Typing::ByParts) => Val::tuple(results),
            _ if each.is_empty() => Val::list(results, value.element_type().cloned()),
            _ => {
                let element = value.element_type().and(results.first()).and_then(Val::exact_type);
                Val::list(results, element)
            }
        }
        .with_marks_of(value)
    }

    fn call(&mut self, call: &Call) -> Val {
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        match (name, call.arguments.as_slice()) {
            ("try", candidates) if !call.expands_last => return self.first_success(candidates),
            ("can", [candidate]) if !call.expands_last => return self.succeeds(candidate),
            _ => {}
        }
        let mut arguments = self.eval_all(&call.arguments);
        if let Some(error) = arguments.iter().find(|argument| argument.is_error()) {
            // `try` and `can` would catch it.
            return if matches!(name, "try" | "can") { error.obscured() } else { error.clone() };
        }
        let expanded = arguments.pop_if(|_| call.expands_last);
        if let Some(last) = &expanded {
            let Some(items) = last.items() else { return Val::unknown().derived_from(arguments.iter().chain([last])) };
            arguments.extend(items.iter().cloned());
        }
        let result = match (name, arguments.as_slice()) {
            _ if !self.afford(&arguments) => None,
            ("file", [path]) => self.file(path).map(|text| Val::from(text).derived_from([path])),
            (_, [path]) if let Some(encoding) = functions::encoding_of_file(name) => {
                self.file(path).map(|text| Val::from(encoding(text.as_bytes())).derived_from([path]))
            }
            ("templatefile", [path, variables]) => self.template_file(path, variables),
            _ => functions::call(name, &arguments, call.span),
        };
        if self.doubt.is_some() {
            self.suspect(functions::doubt(name, &arguments));
        }
        let result = result.filter(|result| self.afford([result]));
        let result = result.unwrap_or_else(|| Val::unknown().derived_from(&arguments));
        expanded.iter().fold(result, Val::with_marks_of)
    }

    fn file(&self, path: &Val) -> Option<String> {
        self.budget().spend(STEPS_PER_FILE).then_some(())?;
        let text = self.environment.read_file(&path.exact_text()?)?;
        self.budget().spend(text.len() / WEIGHT_PER_STEP).then_some(text)
    }

    fn template_file(&mut self, path: &Val, variables: &Val) -> Option<Val> {
        let text = self.file(path)?;
        let bound = variables.all_entries()?.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let template = hcl::template(&text);
        let mut inner = Self { bound, in_template_file: true, ..*self };
        let rendered = inner.eval(&template);
        self.doubt = inner.doubt;
        // Terraform checks the names first, even those in a branch that is not taken.
        let is_given = |name: &str| variables.entries().is_some_and(|given| given.contains_key(name));
        let are_names = variables.entries()?.keys().all(|name| hcl::is_identifier(name));
        if self.in_template_file || !are_names || !template.references().iter().all(|it| is_given(it.names()[0])) {
            self.suspect(Doubt::Unknown);
        }
        Some(rendered.with_marks_of(variables).derived_from([path]))
    }
}

/// Of two entries with one key, the later wins.
pub(super) fn object(entries: Vec<(Val, Val)>) -> Val {
    let parts = || entries.iter().flat_map(|(key, value)| [key, value]);
    if let Some(failed) =
        parts().find(|part| part.is_error()).or(entries.iter().map(|it| &it.0).find(|it| it.is_null()))
    {
        return Val::error().derived_from([failed]);
    }
    let named = entries.iter().map(|(key, value)| Some((key.exact_text()?.to_string(), value.clone())));
    match named.collect::<Option<Entries>>() {
        Some(named) => Val::object(named).derived_from(entries.iter().map(|(key, _)| key)),
        None => Val::unknown().derived_from(parts()),
    }
}

/// A lone reference is most likely the whole expression.
fn summarised(references: &[Val]) -> Val {
    match references {
        [only] if !only.is_error() => only.clone(),
        _ => Val::unknown().derived_from(references),
    }
    .with(&[Mark::Summarised])
}
