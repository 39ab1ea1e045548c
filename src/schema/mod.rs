//! What providers' schemas say of an attribute.

mod search;
mod supplied;
mod table;
#[cfg(test)]
mod tests;
pub(crate) mod traits;

use semver::Version;

use crate::plan::path::{AttrPath, Step};
pub(crate) use search::{any_at, has_provider_of, types};
pub(crate) use supplied::load;
use table::Field;

/// What holds of a value, taking in the attributes and blocks around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Facts {
    /// The major version from which users cannot set it.
    read_only_from: Option<u64>,
    /// The provider fills it in where users do not. The schema never says so of a block.
    pub(crate) is_filled_in: bool,
    /// The value itself is a set, in every version.
    pub(crate) is_set: bool,
    /// The value itself is a list, in every version.
    pub(crate) is_list: bool,
    /// Sensitive or write-only, in some version.
    pub(crate) is_secret: bool,
}

impl Facts {
    /// Whether users cannot set it. With no locked version, that must hold in every version.
    pub(crate) fn is_read_only(&self, locked: Option<&Version>) -> bool {
        self.read_only_from.is_some_and(|from| from <= locked.map_or(0, |version| version.major))
    }

    fn and(mut self, flags: &str) -> Self {
        if let Some(rest) = flags.strip_prefix('r') {
            let from = rest.trim_end_matches(char::is_alphabetic).parse().unwrap_or(0);
            self.read_only_from = Some(self.read_only_from.map_or(from, |outer| outer.min(from)));
        }
        self.is_filled_in |= flags.contains(['r', 'c']);
        self.is_secret |= flags.contains(['s', 'w']);
        self
    }
}

/// `None` where no table has the managed resource type, or the type lacks the path.
pub(crate) fn facts(resource_type: &str, path: &AttrPath) -> Option<Facts> {
    let embedded = table::embedded(resource_type).and_then(|table| facts_in(table, resource_type, path));
    let Some(supplied) = supplied::table_for(resource_type) else { return embedded };
    // What any version keeps secret stays so.
    let is_secret = embedded.is_some_and(|facts| facts.is_secret);
    let facts = facts_in(supplied, resource_type, path).or(is_secret.then(Facts::default))?;
    Some(Facts { is_secret: is_secret || facts.is_secret, ..facts })
}

fn table_for(resource_type: &str) -> Option<&'static str> {
    supplied::table_for(resource_type).or_else(|| table::embedded(resource_type))
}

fn facts_in(table: &str, resource_type: &str, path: &AttrPath) -> Option<Facts> {
    let mut field = Field::resource(table, resource_type)?;
    let mut nesting = "";
    let mut facts = Facts::default();
    for step in &path.0 {
        match (nesting.as_bytes().first(), step) {
            (Some(b'L' | b'S' | b'E'), Step::Index(_)) | (Some(b'M'), Step::Key(_)) => nesting = &nesting[1..],
            (Some(b'X'), Step::Index(_)) => {}
            (Some(b'X'), _) if !field.has_fields() => {}
            (None | Some(b'X'), Step::Key(key)) => {
                field = field.field(key)?;
                nesting = field.nesting();
                facts = facts.and(field.flags);
            }
            _ => return None,
        }
    }
    Some(Facts { is_set: nesting.starts_with('S'), is_list: nesting.starts_with('L'), ..facts })
}

/// The provider versions that the type's table was made from, newest first.
pub(crate) fn versions(resource_type: &str) -> Vec<Version> {
    let listed = table_for(resource_type).and_then(|table| table::line(table, "#versions"));
    listed.unwrap_or_default().split(' ').filter_map(|version| version.parse().ok()).collect()
}
