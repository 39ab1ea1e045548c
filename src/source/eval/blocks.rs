//! Evaluates a block's arguments and nested blocks.

use std::collections::BTreeSet;

use super::expression::Evaluator;
use super::value::{Data, Entries, Val};
use crate::source::syntax::Block;

impl Evaluator<'_> {
    /// The argument of that name, or the list of nested blocks of that type.
    pub(crate) fn argument(&mut self, block: &Block, name: &str) -> Val {
        if let Some(expr) = block.value(name) {
            return self.eval(expr);
        }
        let groups: Vec<_> = block.nested(name).map(|nested| self.expand(nested)).collect();
        if groups.is_empty() {
            return Data::Unset.into();
        }
        let Some(lists) = groups.iter().map(Val::items).collect::<Option<Vec<_>>>() else {
            return Val::unknown().derived_from(&groups);
        };
        let deciding: Vec<_> = groups.iter().flat_map(Val::own_marks).copied().collect();
        lists.into_iter().flatten().cloned().collect::<Val>().with(&deciding)
    }

    fn body(&mut self, block: &Block) -> Val {
        let arguments = block.attributes.iter().map(|attribute| attribute.name.as_str());
        let names: BTreeSet<_> = arguments.chain(block.blocks.iter().map(Block::produces)).collect();
        let entries: Entries = names.into_iter().map(|name| (name.to_owned(), self.argument(block, name))).collect();
        Data::Block(entries.into()).into()
    }

    /// The list of blocks that one written block stands for.
    fn expand(&mut self, block: &Block) -> Val {
        if block.kind != "dynamic" {
            return Val::from_iter([self.body(block)]);
        }
        let (Some(collection), Some(content)) = (block.value("for_each"), block.nested("content").next()) else {
            return Val::unknown();
        };
        let iterator =
            block.value("iterator").and_then(|name| name.names().first().copied()).unwrap_or(block.produces());
        let collection = self.eval(collection);
        let mut generate = |(key, value): (Val, Val)| {
            let element = Entries::from([("key".to_owned(), key), ("value".to_owned(), value)]);
            let affordable = self.afford([]);
            self.within(vec![(iterator.to_owned(), Val::object(element))], |inner| {
                if affordable { inner.body(content) } else { Val::abandoned() }
            })
        };
        match collection.pairs() {
            Some(pairs) => pairs.into_iter().map(generate).collect::<Val>().with(collection.own_marks()),
            None => Val::unknown().derived_from([&collection, &generate((Val::unknown(), Val::unknown()))]),
        }
    }
}
