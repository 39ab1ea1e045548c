//! Counts what is built from a file's JSON as it is read. An entry of three bytes can take some hundred in memory.
//!
//! The count is the thread's, since a derived reader can be handed nothing.

use std::cell::Cell;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{Verbatim, size};

pub(super) const MOST_ENTRIES: usize = 1_000_000;
pub(super) const ENTRIES_FOR_A_PLAN: usize = 20;
/// An object takes 640 bytes however few its members.
const OBJECTS_TO_AN_ENTRY: usize = 2;
const VALUES_TO_AN_ENTRY: usize = 8;
/// Judging a plan copies what was parsed in full, but plans are judged one at a time.
const COPIES_OF_THE_LARGEST: usize = 3;

thread_local! {
    static COUNT: Cell<usize> = const { Cell::new(0) };
    static LARGEST_WHOLE: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn count() -> usize {
    COUNT.get()
}

pub(super) fn restart() {
    COUNT.set(0);
    LARGEST_WHOLE.set(0);
}

pub(super) fn add<E: Error>(more: usize) -> Result<(), E> {
    COUNT.set(COUNT.get() + more);
    if COUNT.get() > MOST_ENTRIES {
        return Err(E::custom(format!("{} {MOST_ENTRIES} entries", size::TOO_LARGE)));
    }
    Ok(())
}

/// One entry of a list or a map.
pub(super) struct Entry<T>(pub(super) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entry<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        add(1)?;
        T::deserialize(deserializer).map(Self)
    }
}

/// The entries of a list, or of none.
pub(super) fn listed<T>(entries: Option<Vec<Entry<T>>>) -> Vec<T> {
    entries.unwrap_or_default().into_iter().map(|entry| entry.0).collect()
}

/// Parses a value in full.
pub(super) fn whole<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let Verbatim(json) = Verbatim::deserialize(deserializer)?;
    let entries = size::most_objects(json) / OBJECTS_TO_AN_ENTRY + size::most_values(json) / VALUES_TO_AN_ENTRY;
    let largest_before = LARGEST_WHOLE.replace(LARGEST_WHOLE.get().max(entries));
    add(entries + COPIES_OF_THE_LARGEST * entries.saturating_sub(largest_before))?;
    // Its own place would be counted from the value's start.
    serde_json::from_str(json)
        .map_err(|error| Error::custom(error.to_string().split(" at line ").next().unwrap_or_default()))
}

/// A value that is read by [`whole`].
pub(super) struct Whole<T>(pub(super) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        whole(deserializer).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::read::contents;

    fn refusal(file: &str) -> Option<String> {
        contents(file).err().map(|error| error.to_string())
    }

    #[test]
    fn no_list_of_a_plan_is_read_past_the_limit() {
        let many = |item: &str| vec![item; MOST_ENTRIES + 1].join(",");
        let keys = |value: &str| Vec::from_iter((0..=MOST_ENTRIES).map(|at| format!(r#""{at}":{value}"#))).join(",");
        for member in [
            format!(r#""resource_drift":[{}]"#, many(r#"{"address":"a.b","change":{"actions":[]}}"#)),
            format!(r#""resource_changes":[{}]"#, many(r#"{"address":"a.b","change":{"actions":[]}}"#)),
            format!(r#""action_invocations":[{}]"#, many("{}")),
            format!(r#""prior_state":{{"values":{{"root_module":{{"child_modules":[{}]}}}}}}"#, many("{}")),
            format!(r#""prior_state":{{"values":{{"root_module":{{"resources":[{}]}}}}}}"#, many(r#"{"address" :""}"#)),
            format!(r#""output_changes":{{{}}}"#, keys(r#"{"actions":[]}"#)),
            keys("1"),
        ] {
            let refusal = refusal(&format!(r#"{{"errored":false,{member}}}"#)).unwrap();
            assert!(refusal.contains("limit of 1000000 entries"), "{}: {refusal}", &member[..60]);
        }
    }

    fn with_objects(member: &str, count: usize) -> String {
        format!(r#"{{"errored":false,{}}}"#, member.replace("OBJECTS", &vec![r#"{"a":1}"#; count].join(",")))
    }

    const CONFIGURATION: &str = r#""configuration":{"root_module":{"variables":{"a":{"default":[OBJECTS]}}}}"#;

    #[test]
    fn what_is_parsed_in_full_counts_with_its_copies() {
        for member in [
            CONFIGURATION,
            r#""variables":{"a":{"value":[OBJECTS]}}"#,
            r#""checks":[OBJECTS]"#,
            r#""resource_changes":[{"address":"a.b","change":{"actions":[],"importing":[OBJECTS]}}]"#,
            r#""resource_changes":[{"address":"a.b","change":{"actions":[],"replace_paths":[[OBJECTS]]}}]"#,
        ] {
            assert_eq!(refusal(&with_objects(member, 280_000)), None);
            assert!(refusal(&with_objects(member, 290_000)).unwrap().contains("limit of 1000000 entries"));
        }
    }

    #[test]
    fn plans_that_each_fit_add_up_but_their_copies_do_not() {
        for (plan, fit) in [(r#"{"errored":false}"#, 47_000), (&with_objects(CONFIGURATION, 10_000), 110)] {
            let plans = |count| refusal(&format!("{plan}\n").repeat(count));
            assert_eq!(plans(fit), None);
            assert!(plans(fit + fit / 10).unwrap().contains("limit of 1000000 entries"));
        }
    }

    #[test]
    fn the_count_is_of_one_whole_file_however_it_is_read() {
        let modules = vec!["{}"; MOST_ENTRIES * 6 / 10].join(",");
        let state = format!(r#""prior_state":{{"values":{{"root_module":{{"child_modules":[{modules}]}}}}}}"#);
        let plan = format!(r#"{{"resource_changes":[],{state}}}"#);
        let misleading =
            format!(r#"{{"resource_drift":[],{state},"x":{{"resource_changes":[]}},"resource_changes":[]}}"#);
        assert_eq!([&plan, &plan, &misleading].map(|file| refusal(file)), [None, None, None]);
        assert!(refusal(&format!("{plan}\n{plan}")).unwrap().contains("limit of 1000000 entries"));
    }
}
