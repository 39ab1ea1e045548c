//! Reads the two largest members of a JSON plan on threads of their own, while the rest is read.
//!
//! Each thread guesses where its member starts, by searching for the name. Its result counts only if the walk through
//! the plan arrives at that very place, so a wrong guess costs time and changes nothing.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::thread::{self, Scope, ScopedJoinHandle};

use memchr::arch::all::packedpair::HeuristicFrequencyRank;
use memchr::memmem::FinderBuilder;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, StrDeserializer, UnitDeserializer};
use serde::de::{DeserializeSeed, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Error};

use super::ResourceChange;
use super::entries::{self, Entry};
use super::json::Document;

/// The document that `json` starts with, and its length. `None` leaves it to the plain reader, and its messages.
pub(super) fn document(json: &str) -> Option<(Document<'_>, usize)> {
    thread::scope(|scope| {
        let (mut changes, mut state) = (Ahead::start(scope, json, 0, "resource_changes", Changes::of(json)), None);
        let read_ahead = |name: &str, at: usize| {
            // The changes take longest, so they have a core to themselves until the planned values are passed.
            if name.starts_with("resource_") {
                state.get_or_insert_with(|| Ahead::start(scope, json, at, "prior_state", PhantomData));
            }
            changes.finish(name).or_else(|| state.as_mut()?.finish(name))
        };
        let mut members = Members { json, at: 0, name: String::new(), read_ahead };
        let mut document = Document::deserialize(MapAccessDeserializer::new(&mut members)).ok()?;
        let length = members.at;
        document.resource_changes = changes.value.or(document.resource_changes);
        document.prior_state = state.and_then(|state| state.value).or(document.prior_state);
        Some((document, length))
    })
}

/// The value that starts at `start`, and where it ends.
pub(super) fn value_at<'a, S: DeserializeSeed<'a>>(
    json: &'a str,
    start: usize,
    seed: S,
) -> Result<(S::Value, usize), Error> {
    let mut reader = Deserializer::from_str(&json[start..]);
    let value = seed.deserialize(&mut reader)?;
    Ok((value, start + reader.into_iter::<IgnoredAny>().byte_offset()))
}

/// A list with room for the changes. Growing would copy it into new pages, and room that is never used takes none.
struct Changes(Vec<Entry<ResourceChange>>);

impl Changes {
    fn of(json: &str) -> Self {
        const FEWEST_BYTES_EACH: usize = 512;
        const MOST_RESERVED: usize = 1 << 16;
        Self(Vec::with_capacity((json.len() / FEWEST_BYTES_EACH).min(MOST_RESERVED)))
    }
}

impl<'a> DeserializeSeed<'a> for Changes {
    type Value = Vec<Entry<ResourceChange>>;

    fn deserialize<D: serde::Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a> Visitor<'a> for Changes {
    type Value = Vec<Entry<ResourceChange>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("changes")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut changes: A) -> Result<Self::Value, A::Error> {
        while let Some(change) = changes.next_element()? {
            self.0.push(change);
        }
        Ok(self.0)
    }
}

/// The search looks for a name's rarest bytes first, and by default takes those for its quote and its colon.
struct InPlans;

impl HeuristicFrequencyRank for InPlans {
    fn rank(&self, byte: u8) -> u8 {
        b"hgp_cuonirsate:\"".iter().position(|known| *known == byte).unwrap_or(0) as u8
    }
}

/// A value, where it was read from, and how many entries it has.
type Guess<T> = Option<(T, Range<usize>, usize)>;

/// One member, being read on another thread.
struct Ahead<'s, T> {
    name: &'static str,
    thread: Option<ScopedJoinHandle<'s, Guess<T>>>,
    value: Option<T>,
}

impl<'s, T: Send + 's> Ahead<'s, T> {
    fn start<'a: 's>(
        scope: &'s Scope<'s, '_>,
        json: &'a str,
        from: usize,
        name: &'static str,
        seed: impl DeserializeSeed<'a, Value = T> + Send + 's,
    ) -> Self {
        let guess = move || {
            let label = format!("\"{name}\":");
            let start = from
                + FinderBuilder::new().build_forward_with_ranker(InPlans, &label).find(&json.as_bytes()[from..])?
                + label.len();
            value_at(json, start, seed).ok().map(|(value, end)| (value, start..end, entries::count()))
        };
        Self { name, thread: Some(scope.spawn(guess)), value: None }
    }

    /// If this is the member named, waits for it and says where it was read from.
    fn finish(&mut self, name: &str) -> Option<Range<usize>> {
        let (value, span, count) = self.thread.take_if(|_| name == self.name)?.join().ok()??;
        entries::add::<Error>(count).ok()?;
        self.value = Some(value);
        Some(span)
    }
}

/// Walks through an object's members, and gives null for those that were read ahead.
struct Members<'a, F> {
    json: &'a str,
    at: usize,
    name: String,
    read_ahead: F,
}

impl<F> Members<'_, F> {
    fn skip(&mut self, mark: char) -> bool {
        let rest = self.json[self.at..].trim_start_matches([' ', '\t', '\r', '\n']).strip_prefix(mark);
        rest.inspect(|rest| self.at = self.json.len() - rest.len()).is_some()
    }

    fn expect(&mut self, mark: char) -> Result<(), Error> {
        self.skip(mark).then_some(()).ok_or_else(|| Error::custom("not an object"))
    }
}

impl<'a, F: FnMut(&str, usize) -> Option<Range<usize>>> MapAccess<'a> for Members<'a, F> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if self.at > 0 && self.skip('}') {
            return Ok(None);
        }
        self.expect(if self.at == 0 { '{' } else { ',' })?;
        (self.name, self.at) = value_at(self.json, self.at, PhantomData)?;
        seed.deserialize(StrDeserializer::new(&self.name)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.expect(':')?;
        let (value, end) = match (self.read_ahead)(&self.name, self.at) {
            Some(span) if span.start == self.at => (seed.deserialize(UnitDeserializer::<Error>::new())?, span.end),
            Some(_) => return Err(Error::custom("a wrong guess")),
            None => value_at(self.json, self.at, seed)?,
        };
        self.at = end;
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const CHANGES: &str = r#""resource_changes": [{"address": "a.b", "change": {"actions": ["delete"]}}]"#;
    const STATE: &str =
        r#""prior_state":{"values":{"root_module":{"resources":[{"address":"data.a.b","mode":"data"}]}}}"#;

    fn described((document, length): (Document<'_>, usize)) -> String {
        format!("{:?} {length}", document.into_plan())
    }

    fn plainly(json: &str) -> Option<String> {
        value_at(json, 0, PhantomData).ok().map(described)
    }

    #[test]
    fn it_reads_what_the_plain_reader_does() {
        let plan = include_str!("../../tests/fixtures/cases/mixed-release/plan.json");
        let pretty = format!("{:#}", serde_json::from_str::<serde_json::Value>(plan).unwrap());
        let followed = format!(r#"{{"errored": false}} {{{CHANGES}, {STATE}}}"#);
        for json in [plan, &pretty, &followed, &format!("{{{STATE} ,\r\n{CHANGES}}} and more")] {
            assert_eq!(described(document(json).unwrap()), plainly(json).unwrap());
        }
    }

    #[test]
    fn a_value_with_a_members_name_never_stands_in_for_it() {
        let json = format!(r#"{{"variables": {{"v": {{"value": {{"resource_changes": []}}}}}}, {CHANGES}}}"#);
        assert!(document(&json).is_none());
        assert!(plainly(&json).unwrap().contains("Delete"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_never_disagrees_with_the_plain_reader(
            members in prop::collection::vec(
                (
                    prop::sample::select(vec![",", ",", ",", ",", "", ",,", "}", "\u{a0},"]),
                    prop::sample::select(vec![
                        CHANGES, STATE, r#""resource_changes":[]"#, r#""resource_changes" :[]"#, r#""errored":true"#,
                        r#""prior_state":null"#, r#""x":{"resource_changes":[]}"#, r#""x\"resource_changes":[]"#,
                        r#""resource_changes":7"#, r#""n":1"#,
                    ]),
                ),
                1..5,
            )
        ) {
            let body: String = members.iter().flat_map(|(mark, member)| [*mark, member]).skip(1).collect();
            let json = format!("{{{body}}}");
            if let Some(read) = document(&json) {
                prop_assert_eq!(Some(described(read)), plainly(&json));
            }
        }
    }
}
