//! The parts of an address as a report has it, and their order.

use std::cmp::Ordering;

use super::diff::common_start;

/// The module instance, with its final dot, and the address inside it.
pub(super) fn split(address: &str) -> (&str, &str) {
    address.split_at(modules(address).last().map_or(0, |module| module.len() + 1))
}

pub(super) fn resource_type(address: &str) -> &str {
    split(address).1.split('.').next().unwrap_or_default()
}

/// The module instances that hold it, outermost first.
pub(super) fn modules(address: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let end = start + "module.".len() + first_dot(address[start..].strip_prefix("module.")?)?;
        start = end + 1;
        Some(&address[..end])
    })
}

/// The first that is not in a quoted instance key.
fn first_dot(text: &str) -> Option<usize> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.bytes().position(|byte| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b'.' && !is_quoted
    })
}

/// The last index of a `count`, between the text before its bracket and the text after it.
pub(super) fn last_index(address: &str) -> Option<(&str, usize, &str)> {
    address.rmatch_indices('[').find_map(|(open, _)| {
        let (digits, rest) = address[open + 1..].split_once(']')?;
        Some((&address[..open], digits.parse().ok()?, rest))
    })
}

/// With numbers in the order of their values: `[2]` before `[10]`.
pub(super) fn natural_order(a: &str, b: &str) -> Ordering {
    let shared = common_start(a.as_bytes(), b.as_bytes());
    let start = shared - a.as_bytes()[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let digits = |text: &str| text.bytes().skip(start).take_while(u8::is_ascii_digit).count();
    match (digits(a), digits(b)) {
        (0, _) | (_, 0) => a.cmp(b),
        (a_digits, b_digits) => a_digits.cmp(&b_digits).then_with(|| a.cmp(b)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_by_value() {
        let sorted = ["a.b", "a.b2", "a.b10", "a.b[1]", "a.b[2]", "a.b[10]", "a.b[19]", "a.b[100]", "a.c"];
        let mut addresses = sorted;
        addresses.reverse();
        addresses.sort_by(|a, b| natural_order(a, b));
        assert_eq!(addresses, sorted);
    }

    #[test]
    fn an_instance_key_is_not_taken_for_a_module() {
        let address = r#"module.a["x.module.y"].module.b[3].t.n"#;
        let expected = [r#"module.a["x.module.y"]"#, r#"module.a["x.module.y"].module.b[3]"#];
        assert_eq!(modules(address).collect::<Vec<_>>(), expected);
        assert_eq!((resource_type(address), last_index(address).map(|it| it.1)), ("t", Some(3)));
        assert_eq!(modules("t.n").count(), 0);
    }
}
