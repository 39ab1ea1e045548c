//! Globs over names, and patterns over attribute paths.

use serde::Deserialize;
use serde_json::Value;

use crate::plan::path::{AttrPath, Step};

/// `*` stands for any text and `{a,b}` for either word. Nothing is compiled, so that an index of rules costs nothing.
pub(crate) fn glob(pattern: &str, text: &str) -> bool {
    if !pattern.starts_with(['*', '{']) && pattern.as_bytes().first() != text.as_bytes().first() {
        return false;
    }
    let Some(special) = pattern.bytes().position(|byte| byte == b'*' || byte == b'{') else { return pattern == text };
    let Some(text) = text.strip_prefix(&pattern[..special]) else { return false };
    if let Some(ending) = pattern[special..].strip_prefix('*').filter(|ending| !ending.contains(['*', '{'])) {
        return text.ends_with(ending);
    }
    let (mut rest, text) = (&pattern[special..], text.as_bytes());
    if let [b'{', words @ .., b'}'] = rest.as_bytes()
        && memchr::memchr2(b'*', b'}', words).is_none()
    {
        return words.split(|byte| *byte == b',').any(|word| word == text);
    }
    // All the places in the text that the pattern so far can end at, so that nothing is tried twice.
    let mut ends = vec![0];
    while !rest.is_empty() && !ends.is_empty() {
        let (words, tail) = first_choice(rest);
        let mut reached: Vec<_> = words.flat_map(|word| advance(word, text, &ends)).collect();
        reached.sort();
        reached.dedup();
        (ends, rest) = (reached, tail);
    }
    ends.last() == Some(&text.len())
}

/// The words of the `{a,b}` that a pattern starts with, or else its text up to the next one; and what follows.
fn first_choice(pattern: &str) -> (impl Iterator<Item = &str>, &str) {
    let choice = pattern.strip_prefix('{').and_then(|inner| inner.split_once('}'));
    let next_choice = || pattern.bytes().skip(1).position(|byte| byte == b'{').map_or(pattern.len(), |at| at + 1);
    let (words, tail) = choice.unwrap_or_else(|| pattern.split_at(next_choice()));
    (words.split(move |c| c == ',' && choice.is_some()), tail)
}

/// Where a word, which may hold stars, can end if it starts at one of `starts`. Both lists ascend.
fn advance(word: &str, text: &[u8], starts: &[usize]) -> Vec<usize> {
    let mut literals = word.as_bytes().split(|byte| *byte == b'*');
    let past = |literal: &[u8], at: usize| text[at..].starts_with(literal).then_some(at + literal.len());
    let first = literals.next().unwrap_or_default();
    let mut ends: Vec<_> = starts.iter().filter_map(|at| past(first, *at)).collect();
    for literal in literals {
        let Some(&earliest) = ends.first() else { break };
        ends = (earliest..=text.len()).filter_map(|at| past(literal, at)).collect();
    }
    ends
}

/// Whether one of the globs matches, and none of those that start with `!`.
pub(crate) fn selects(globs: &[impl AsRef<str>], name: &str) -> bool {
    let globs = || globs.iter().map(AsRef::as_ref);
    globs().any(|pattern| glob(pattern, name)) && !globs().filter_map(|p| p.strip_prefix('!')).any(|p| glob(p, name))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Key(String),
    Index(usize),
    AnyIndex,
    AnyDepth,
}

impl Part {
    fn accepts_key(&self, key: &str) -> bool {
        matches!(self, Self::Key(pattern) if glob(pattern, key))
    }

    fn accepts(&self, step: &Step) -> bool {
        match (self, step) {
            (_, Step::Key(key)) => self.accepts_key(key),
            (Self::Index(wanted), Step::Index(index)) => wanted == index,
            (Self::AnyIndex, Step::Index(_)) => true,
            _ => false,
        }
    }
}

/// Such as `rule[*].name`, `tags["hidden-*"]` or `**.kms_key_id`. The empty pattern is the value itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct PathPattern(Vec<Part>);

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!(r#"`{text}` is not a path such as `rule[*].name` or `tags["a.b"]`"#))
    }
}

impl PathPattern {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut parts = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (part, tail) = if let Some(quoted) = rest.strip_prefix("[\"") {
                quoted.split_once("\"]").map(|(key, tail)| (Part::Key(key.to_owned()), tail))?
            } else if let Some(index) = rest.strip_prefix('[') {
                let (index, tail) = index.split_once(']')?;
                (if index == "*" { Part::AnyIndex } else { Part::Index(index.parse().ok()?) }, tail)
            } else {
                let rest = if parts.is_empty() { rest } else { rest.strip_prefix('.')? };
                match rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())) {
                    ("**", tail) => (Part::AnyDepth, tail),
                    (key, _) if key.is_empty() || key.contains([']', '"', ' ']) => return None,
                    (key, _) if key.matches('{').count() != key.matches('}').count() => return None,
                    (key, tail) => (Part::Key(key.to_owned()), tail),
                }
            };
            parts.push(part);
            rest = tail;
        }
        Some(Self(parts))
    }

    pub(crate) fn everything() -> Self {
        Self(vec![Part::AnyDepth])
    }

    pub(crate) fn parts(&self) -> &[Part] {
        &self.0
    }

    /// The path with any index in place of each of its own.
    pub(crate) fn shape_of(path: &AttrPath) -> Self {
        let part = |step: &Step| match step {
            Step::Key(key) => Part::Key(key.clone()),
            Step::Index(_) => Part::AnyIndex,
        };
        Self(path.0.iter().map(part).collect())
    }

    pub(crate) fn matches(&self, steps: &[Step]) -> bool {
        if steps.len() != self.0.len() && !self.0.iter().any(|part| matches!(part, Part::AnyDepth)) {
            return false;
        }
        // Only the last `**` so far ever needs to take more steps.
        let (mut part, mut step, mut retry) = (0, 0, None);
        while step < steps.len() {
            match (self.0.get(part), retry) {
                (Some(Part::AnyDepth), _) => (part, retry) = (part + 1, Some((part, step + 1))),
                (Some(wanted), _) if wanted.accepts(&steps[step]) => (part, step) = (part + 1, step + 1),
                (_, Some(from)) => (part, step) = from,
                (_, None) => return false,
            }
        }
        self.0[part..].iter().all(|part| *part == Part::AnyDepth)
    }

    /// Whether it matches the path or one of its ancestors.
    pub(crate) fn covers(&self, path: &AttrPath) -> bool {
        (0..=path.0.len()).any(|length| self.matches(&path.0[..length]))
    }

    /// The paths in `value` that match, each before those above it.
    pub(crate) fn find(&self, value: &Value) -> Vec<AttrPath> {
        let mut found = Vec::new();
        self.search(value, &mut AttrPath::default(), &mut found);
        found
    }

    /// Whether a path that matches can have this key at this depth. Down to the first `**`, each has its own part.
    pub(crate) fn may_take(&self, depth: usize, key: &str) -> bool {
        self.0.iter().take(depth + 1).any(|part| *part == Part::AnyDepth)
            || self.0.get(depth).is_some_and(|part| part.accepts_key(key))
    }

    fn search(&self, value: &Value, path: &mut AttrPath, found: &mut Vec<AttrPath>) {
        let depth = path.0.len();
        let entries = value.as_object().into_iter().flatten().filter(|(key, _)| self.may_take(depth, key));
        let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (Step::Index(at), item));
        for (step, child) in entries.map(|(key, child)| (Step::Key(key.clone()), child)).chain(items) {
            path.0.push(step);
            self.search(child, path, found);
            path.0.pop();
        }
        if self.matches(&path.0) {
            found.push(path.clone());
        }
    }

    /// One path under `base`: each `*` or `[*]` takes the step that `matched` has at the same depth.
    pub(crate) fn bind(&self, mut base: AttrPath, matched: &AttrPath) -> Option<AttrPath> {
        for part in &self.0 {
            base.0.push(match part {
                Part::Key(key) if !key.contains(['*', '{']) => Step::Key(key.clone()),
                Part::Index(index) => Step::Index(*index),
                _ => matched.0.get(base.0.len()).filter(|step| part.accepts(step))?.clone(),
            });
        }
        Some(base)
    }
}

/// The value at `path`, if there is one.
pub(crate) fn get_mut<'v>(value: &'v mut Value, path: &AttrPath) -> Option<&'v mut Value> {
    path.0.iter().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use regex::Regex;
    use serde_json::json;

    #[test]
    fn patterns_that_almost_match_are_refused_without_trying_every_split() {
        let name = "a".repeat(200);
        assert!(!glob(&format!("{}b", "*a".repeat(50)), &name));
        assert!(!glob(&format!("{}b", "{a,aa,*a}".repeat(50)), &name));

        let pattern = PathPattern::parse(&format!("{}b", "**.a.".repeat(20))).unwrap();
        assert!(!pattern.covers(&AttrPath(vec![Step::Key("a".into()); 60])));
        assert_eq!(pattern.find(&(0..60).fold(json!(1), |inner, _| json!({"a": inner}))), []);
    }

    #[test]
    fn a_brace_that_is_never_closed_is_text() {
        assert!(glob("a{b,*", "a{b,c") && !glob("a{b,*", "ab"));
    }

    proptest::proptest! {
        #[test]
        fn a_glob_agrees_with_its_regular_expression(pattern in r"([aé*]|\{[aé*]{0,2},[aé*]{0,2}\}){0,5}", text in "[aé]{0,6}") {
            let regex = pattern.replace('*', ".*").replace('{', "(").replace(',', "|").replace('}', ")");
            assert_eq!(glob(&pattern, &text), Regex::new(&format!("^{regex}$")).unwrap().is_match(&text));
        }
    }
}
