use std::{
    collections::VecDeque,
    io::{self, Write},
};

const KEPT_BYTES: usize = 16_000;

/// Passes output on, and keeps its end for an agent that cannot see the terminal.
pub struct Tail<W> {
    live: W,
    kept: VecDeque<u8>,
}

impl<W> Tail<W> {
    pub fn new(live: W) -> Self {
        Self { live, kept: VecDeque::new() }
    }

    pub(crate) fn into_text(mut self) -> String {
        String::from_utf8_lossy(self.kept.make_contiguous()).into_owned()
    }
}

impl<W: Write> Write for Tail<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.kept.extend(bytes);
        self.kept.drain(..self.kept.len().saturating_sub(KEPT_BYTES));
        self.live.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.live.flush()
    }
}
