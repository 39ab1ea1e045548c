//! A line of words and code, before any format's escaping.

use serde::{Deserialize, Serialize};

/// Pieces that alternate between words and code, words first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Phrase(Vec<String>);

/// No line of prose needs more, whatever a plan or a report puts in it.
const LONGEST_PIECE: usize = 1200;

impl Phrase {
    /// Reads text in which balanced `backticks` mark code.
    pub(super) fn of(prose: &str) -> Self {
        Self::default().prose(prose)
    }

    pub(super) fn prose(mut self, prose: &str) -> Self {
        let mut rest = prose.trim_matches('\n');
        while let Some((words, tail)) = rest.split_once('`')
            && let Some((code, tail)) = tail.split_once('`')
        {
            self = if code.is_empty() { self.words(words).words("``") } else { self.words(words).code(code) };
            rest = tail;
        }
        self.words(rest)
    }

    pub(super) fn words(mut self, words: &str) -> Self {
        let mut words = super::escape::clip(words, LONGEST_PIECE);
        if words.contains('\n') {
            words = words.replace("\r\n", " ").replace('\n', " ").into();
        }
        let ends_in_words = self.0.len() % 2 == 1;
        match self.0.last_mut() {
            Some(last) if ends_in_words => last.push_str(&words),
            _ => self.0.push(words.into_owned()),
        }
        self
    }

    pub(super) fn code(self, code: impl AsRef<str>) -> Self {
        let mut phrase = self.words("");
        phrase.0.push(super::escape::clip(code.as_ref(), LONGEST_PIECE).into_owned());
        phrase
    }

    pub(super) fn then(self, other: &Self) -> Self {
        other
            .pieces()
            .fold(self, |phrase, (is_code, text)| if is_code { phrase.code(text) } else { phrase.words(text) })
    }

    /// "`a`, `b` and 3 more", naming at most `most`.
    pub(super) fn list(items: impl ExactSizeIterator<Item = Self>, most: usize) -> Self {
        let total = items.len();
        let separator = |at: usize| {
            if at == 0 {
                ""
            } else if at + 1 == total {
                " and "
            } else {
                ", "
            }
        };
        let named =
            items.take(most).enumerate().fold(Self::default(), |list, (at, it)| list.words(separator(at)).then(&it));
        if total > most { named.words(&format!(" and {} more", total - most)) } else { named }
    }

    pub(super) fn plain(&self) -> String {
        self.0.concat()
    }

    /// Each piece, and whether it is code.
    pub(super) fn pieces(&self) -> impl Iterator<Item = (bool, &str)> {
        self.0
            .iter()
            .enumerate()
            .map(|(at, piece)| (at % 2 == 1, piece.as_str()))
            .filter(|(_, piece)| !piece.is_empty())
    }
}
