//! How the resources of an entry are named.

use super::Room;
use crate::report::Resource;
use crate::report::outline::gather;
use crate::report::phrase::Phrase;

/// A resource, and its stack where several have changes.
#[derive(Clone, Copy)]
pub(crate) struct Member<'r> {
    pub(crate) stack: Option<&'r str>,
    pub(crate) resource: &'r Resource,
}

impl Member<'_> {
    pub(crate) fn name(&self) -> Phrase {
        in_stacks(self.address(), self.stack.as_slice(), 1)
    }

    fn address(&self) -> Phrase {
        let name = Phrase::default().code(&self.resource.address);
        self.resource.deposed.iter().fold(name, |name, key| name.words(" (deposed ").code(key).words(")"))
    }
}

pub(super) fn in_stacks(name: Phrase, stacks: &[&str], most: usize) -> Phrase {
    let list = Phrase::list(stacks.iter().map(|stack| Phrase::default().code(stack)), most);
    if stacks.is_empty() { name } else { name.words(" in ").then(&list) }
}

pub(super) fn is_one_address(members: &[Member<'_>]) -> bool {
    members.iter().all(|it| it.resource.address == members[0].resource.address && it.resource.deposed.is_none())
}

/// Names as many members as there is room for.
pub(super) fn names(members: &[Member<'_>], room: &mut Room<'_>) -> Phrase {
    some_names(members, room.fit(members.len(), 4))
}

/// Names at most `most` members, saying only once what their names share.
pub(crate) fn some_names(members: &[Member<'_>], most: usize) -> Phrase {
    if is_one_address(members) {
        return in_stacks(members[0].address(), &members.iter().filter_map(|it| it.stack).collect::<Vec<_>>(), most);
    }
    if members.iter().all(|it| it.stack == members[0].stack) {
        return in_stacks(in_one_stack(members, most), members[0].stack.as_slice(), 1);
    }
    let (mut phrase, mut named) = (Phrase::default(), 0);
    for members in &gather(members.iter().map(|it| (it.stack, *it))) {
        let shown = &members[..members.len().min(most - named)];
        let Some(first) = shown.first() else { break };
        let list = in_stacks(in_one_stack(shown, most), first.stack.as_slice(), 1);
        phrase = phrase.words(if named == 0 { "" } else { "; " }).then(&list);
        named += shown.len();
    }
    if named < members.len() { phrase.words(&format!("; and {} more", members.len() - named)) } else { phrase }
}

fn in_one_stack(members: &[Member<'_>], most: usize) -> Phrase {
    // A real change's address is always spelled out, so that a search of the page finds it.
    let is_noise = |it: &Member<'_>| it.resource.verdict.is_noise() && it.resource.deposed.is_none();
    let may_abridge = members.len() > 5 && members.iter().all(is_noise);
    match may_abridge.then(|| instance_keys(members)).flatten() {
        Some((pattern, keys)) => {
            let keys = keys.into_iter().map(|key| Phrase::default().words(key.trim_matches('"')));
            Phrase::default().code(pattern).words(" for ").then(&Phrase::list(keys, most))
        }
        None => Phrase::list(members.iter().map(Member::address), most),
    }
}

/// Where the addresses differ in one instance key only: the address with `*` there, and the keys.
fn instance_keys<'r>(members: &[Member<'r>]) -> Option<(String, Vec<&'r str>)> {
    let first = &members[0].resource.address;
    first.match_indices('[').find_map(|(open, _)| {
        let (head, tail) = (&first[..=open], &first[open + first[open..].find(']')?..]);
        let key = |it: &Member<'r>| {
            it.resource.address.strip_prefix(head)?.strip_suffix(tail).filter(|key| !key.contains(']'))
        };
        Some((format!("{head}*{tail}"), members.iter().map(key).collect::<Option<_>>()?))
    })
}
