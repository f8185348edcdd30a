use std::ops::Range;

use countersign::names::Digest;

/// Seeded choices.
pub struct Dice(Digest);

impl Dice {
    pub fn new(seed: impl ToString) -> Self {
        Self(Digest::of(seed.to_string()))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = Digest::of(self.0.as_bytes());
        usize::from(u16::from_le_bytes([self.0.as_bytes()[0], self.0.as_bytes()[1]])) % limit
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

/// The first `quick` seeds, or for a long run the range in `COUNTERSIGN_TEST_SEEDS`, such as `0..5000`.
pub fn seeds(quick: usize) -> Range<usize> {
    let Ok(range) = std::env::var("COUNTERSIGN_TEST_SEEDS") else { return 0..quick };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}
