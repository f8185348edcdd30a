//! Finds cases by a sequence of words without storing the sequences.

use std::hash::{DefaultHasher, Hash, Hasher};

/// The hash of a sequence of words. It can be read and then extended, so all suffixes of a name cost one pass.
#[derive(Clone, Default)]
pub(super) struct WordsKey(DefaultHasher);

impl WordsKey {
    pub fn of<'a>(words: impl IntoIterator<Item = &'a str>) -> u64 {
        let mut key = Self::default();
        words.into_iter().for_each(|word| key.push(word));
        key.value()
    }

    pub fn push(&mut self, word: &str) {
        word.hash(&mut self.0);
    }

    pub fn value(&self) -> u64 {
        self.0.finish()
    }
}

/// A map from a key to any number of values, built once.
pub(super) struct Table<T>(Vec<(u64, T)>);

impl<T: Ord + Copy> Table<T> {
    pub fn new(mut entries: Vec<(u64, T)>) -> Self {
        entries.sort_unstable();
        entries.dedup();
        Self(entries)
    }

    /// The values, in ascending order.
    pub fn get(&self, key: u64) -> impl Iterator<Item = T> {
        let first = self.0.partition_point(|entry| entry.0 < key);
        self.0[first..].iter().take_while(move |entry| entry.0 == key).map(|entry| entry.1)
    }
}
