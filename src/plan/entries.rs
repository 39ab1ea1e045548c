//! Counts what is built from a file's JSON as it is read. An entry of three bytes can take some hundred in memory.
//!
//! The count is the thread's, since a derived reader can be handed nothing.

use std::cell::Cell;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{Verbatim, size};

pub(super) const MOST_ENTRIES: usize = 1_000_000;
pub(super) const ENTRIES_FOR_A_PLAN: usize = 20;
const VALUES_TO_AN_ENTRY: usize = 8;

thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });

pub(super) fn count() -> usize {
    COUNT.get()
}

pub(super) fn restart() {
    COUNT.set(0);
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

/// Parses a value in full. Each value inside it is an entry.
pub(super) fn whole<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let text = Verbatim::deserialize(deserializer)?;
    add(size::values(text.0))?;
    size::parsed(text, MOST_ENTRIES)
}

/// Parses a member of a plan that has a limit of its own. It counts too, since a file can hold many plans.
pub(super) fn member<'a, T: Deserialize<'a>, E: Error>(text: Verbatim<'a>, most_values: usize) -> Result<T, E> {
    let member = size::parsed(text, most_values)?;
    add(size::most_values(text.0) / VALUES_TO_AN_ENTRY).map(|()| member)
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
        let change = |part: String| format!(r#""resource_changes":[{{"address":"a.b","change":{{{part}}}}}]"#);
        for member in [
            format!(r#""resource_drift":[{}]"#, many(r#"{"address":"a.b","change":{"actions":[]}}"#)),
            format!(r#""resource_changes":[{}]"#, many(r#"{"address":"a.b","change":{"actions":[]}}"#)),
            format!(r#""action_invocations":[{}]"#, many("{}")),
            format!(r#""prior_state":{{"values":{{"root_module":{{"child_modules":[{}]}}}}}}"#, many("{}")),
            format!(r#""prior_state":{{"values":{{"root_module":{{"resources":[{}]}}}}}}"#, many(r#"{"address" :""}"#)),
            format!(r#""output_changes":{{{}}}"#, keys(r#"{"actions":[]}"#)),
            change(format!(r#""actions":[],"replace_paths":[{}]"#, many("[]"))),
            change(format!(r#""actions":[],"importing":[{}]"#, many("1"))),
            keys("1"),
        ] {
            let refusal = refusal(&format!(r#"{{"errored":false,{member}}}"#)).unwrap();
            assert!(refusal.contains("limit of 1000000 entries"), "{}: {refusal}", &member[..60]);
        }
    }

    #[test]
    fn plans_that_each_fit_add_up() {
        let variables = format!(r#"{{"errored":false,"variables":{{"a":{{"value":[{}1]}}}}}}"#, "1,".repeat(900_000));
        for (plan, count) in [(r#"{"errored":false}"#, 50_000), (&variables, 9)] {
            assert!(refusal(&format!("{plan}\n").repeat(count)).unwrap().contains("limit of 1000000 entries"));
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
