//! The embedded tables, which `scripts/generate-schemas` writes. They are searched as text, so nothing is loaded.
//!
//! A table's lines are sorted. Each is a key and then fields: the key is a resource type, or `@name` for a block
//! that recurs. A field is `name`, then `:flags` if it has any, then `(fields)` or `@name` if it holds others.
//!
//! | Flag | Meaning |
//! |---|---|
//! | `r`, `r4` | Users cannot set it; they cannot from major version 4 on |
//! | `c` | They can, and the provider fills it in if they do not |
//! | `s`, `w` | Sensitive, or write-only, in some version |
//! | `L`, `S`, `M` | A list, set or map, outermost first |
//! | `E` | Either: a list in some versions and a set in others |
//! | `X` | Of any type, or nested differently from one version to another |

macro_rules! tables {
    ($($provider:literal)*) => { &[$(($provider, include_str!(concat!("providers/", $provider, ".txt")))),*] };
}

pub(super) const TABLES: &[(&str, &str)] = tables!(
    "archive" "aws" "azuread" "azurerm" "github" "google" "grafana" "helm" "kubernetes" "local" "null" "postgresql"
    "random" "terraform" "time" "tls" "vault"
);

pub(super) fn provider_of(resource_type: &str) -> &str {
    resource_type.split_once('_').map_or(resource_type, |(provider, _)| provider)
}

pub(super) fn embedded(resource_type: &str) -> Option<&'static str> {
    let provider = provider_of(resource_type);
    TABLES.iter().find(|(name, _)| *name == provider).map(|(_, table)| *table)
}

/// What follows `key` on its line.
pub(super) fn line<'t>(table: &'t str, key: &str) -> Option<&'t str> {
    let mut rest = table;
    while !rest.is_empty() {
        let start = memchr::memrchr(b'\n', &rest.as_bytes()[..rest.len() / 2]).map_or(0, |end| end + 1);
        let end = start + memchr::memchr(b'\n', &rest.as_bytes()[start..])?;
        let (line, later) = (&rest[start..end], &rest[end + 1..]);
        let (found, fields) = line.split_once(' ')?;
        rest = match key.cmp(found) {
            std::cmp::Ordering::Equal => return Some(fields),
            std::cmp::Ordering::Less => &rest[..start],
            std::cmp::Ordering::Greater => later,
        };
    }
    None
}

/// An attribute or a block, or a whole resource.
#[derive(Clone, Copy)]
pub(super) struct Field<'t> {
    table: &'t str,
    pub(super) name: &'t str,
    pub(super) flags: &'t str,
    inside: &'t str,
}

impl<'t> Field<'t> {
    pub(super) fn resource(table: &'t str, resource_type: &str) -> Option<Self> {
        Some(Self { table, name: "", flags: "", inside: line(table, resource_type)? })
    }

    pub(super) fn nesting(&self) -> &'t str {
        self.flags.trim_start_matches(|flag: char| !flag.is_ascii_uppercase())
    }

    pub(super) fn has_fields(&self) -> bool {
        !self.inside.is_empty()
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = Self> + use<'t> {
        let table = self.table;
        self.words().map(move |word| Self::parse(table, word))
    }

    pub(super) fn field(&self, name: &str) -> Option<Self> {
        let candidates = self.words().filter(|word| word.starts_with(name));
        candidates.map(|word| Self::parse(self.table, word)).find(|field| field.name == name)
    }

    fn words(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        let mut rest =
            if self.inside.starts_with('@') { line(self.table, self.inside).unwrap_or("") } else { self.inside };
        std::iter::from_fn(move || {
            let (word, later) = rest.split_at(first_word_length(rest));
            rest = later.strip_prefix(' ').unwrap_or(later);
            (!word.is_empty()).then_some(word)
        })
    }

    fn parse(table: &'t str, word: &'t str) -> Self {
        let (head, tail) = word.split_at(memchr::memchr2(b'(', b'@', word.as_bytes()).unwrap_or(word.len()));
        let (name, flags) = head.split_once(':').unwrap_or((head, ""));
        let inside = tail.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(tail);
        Self { table, name, flags, inside }
    }
}

/// Up to the first space outside brackets.
fn first_word_length(fields: &str) -> usize {
    let mut depth = 0;
    let ends_word = |byte: u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        byte == b' ' && depth == 0
    };
    fields.bytes().position(ends_word).unwrap_or(fields.len())
}
