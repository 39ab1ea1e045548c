//! Resource addresses, such as `module.app["a.b"].data.aws_region.here[0]`.

use std::fmt;

use super::{Mode, quoted};

/// An instance key of `count` or `for_each`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    Index(usize),
    Name(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ModuleStep {
    pub(crate) name: String,
    pub(crate) key: Option<Key>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) module: Vec<ModuleStep>,
    pub(crate) mode: Mode,
    pub(crate) resource_type: String,
    pub(crate) name: String,
    pub(crate) key: Option<Key>,
}

impl Address {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (module, rest) = modules(text)?;
        let (block, key) = block(rest)?;
        let (mode, block) = block.strip_prefix("data.").map_or((Mode::Managed, block), |tail| (Mode::Data, tail));
        let (resource_type, name) = block.split_once('.')?;
        Some(Self { module, mode, resource_type: resource_type.to_owned(), name: name.to_owned(), key })
    }

    /// The block's address inside its module: `aws_iam_role.this` or `data.aws_region.here`.
    pub(crate) fn block(&self) -> String {
        let prefix = if self.mode == Mode::Data { "data." } else { "" };
        [prefix, &self.resource_type, ".", &self.name].concat()
    }

    /// The names of the module calls that lead to the block.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &str> {
        self.module.iter().map(|step| step.name.as_str())
    }
}

/// A block's address from the root, with no instance keys.
pub(crate) fn qualified<'c>(calls: impl Iterator<Item = &'c str>, block: &str) -> String {
    calls.map(|name| format!("module.{name}.")).collect::<String>() + block
}

/// The module instances that an address starts with, and what follows them.
pub(crate) fn modules(mut rest: &str) -> Option<(Vec<ModuleStep>, &str)> {
    let mut steps = Vec::new();
    while let Some(call) = rest.strip_prefix("module.") {
        let (name, key, tail) = segment(call)?;
        steps.push(ModuleStep { name: name.to_owned(), key });
        rest = tail.strip_prefix('.')?;
    }
    Some((steps, rest))
}

/// The block and the instance key of an address inside its module.
pub(crate) fn block(text: &str) -> Option<(&str, Option<Key>)> {
    let (_, None, rest) = segment(text.strip_prefix("data.").unwrap_or(text))? else { return None };
    let (name, key, "") = segment(rest.strip_prefix('.')?)? else { return None };
    Some((&text[..text.len() - rest.len() + 1 + name.len()], key))
}

/// A name, its instance key if it has one, and what follows.
fn segment(text: &str) -> Option<(&str, Option<Key>, &str)> {
    let end = text.find(|c: char| !(c.is_alphanumeric() || c == '_' || c == '-')).unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    if name.is_empty() {
        return None;
    }
    let Some(inside) = rest.strip_prefix('[') else { return Some((name, None, rest)) };
    if inside.starts_with('"') {
        let (key, rest) = quoted::string(inside)?;
        // Older versions quote a key as Go does, and newer ones as HCL does.
        let key = if key.contains('{') { key.replace("$${", "${").replace("%%{", "%{") } else { key };
        return Some((name, Some(Key::Name(key)), rest.strip_prefix(']')?));
    }
    let (digits, rest) = inside.split_once(']')?;
    Some((name, Some(Key::Index(digits.parse().ok()?)), rest))
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Name(name) => {
                write!(f, "[{}]", serde_json::Value::from(name.replace("${", "$${").replace("%{", "%%{")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_address_syntax() {
        let address = Address::parse(r#"module.a["x\"].y\u0007$${z}"].module.b[2].data.t.n["é"]"#).unwrap();
        assert_eq!(address.module[0].key, Some(Key::Name("x\"].y\u{7}${z}".into())));
        assert_eq!(address.module[1].key, Some(Key::Index(2)));
        assert_eq!(address.block(), "data.t.n");
        assert_eq!(address.key, Some(Key::Name("é".into())));
    }

    #[test]
    fn keys_may_use_gos_short_escapes() {
        assert_eq!(Address::parse(r#"t.n["\a\b\v\f"]"#).unwrap().key, Some(Key::Name("\x07\x08\x0b\x0c".into())));
    }

    #[test]
    fn other_text_is_not_an_address() {
        for text in ["", "a", "module.a", "a.b.c", "a[0].b", "a.b[", "a.b[\"x]"] {
            assert_eq!(Address::parse(text), None, "{text}");
        }
    }
}
