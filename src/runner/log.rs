use std::collections::VecDeque;

/// The start and the end of a command's output.
pub(super) struct Log {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    half: usize,
    left_out: u64,
}

impl Log {
    pub fn new(max_bytes: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), half: max_bytes / 2, left_out: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.left_out > 0 {
            self.head.extend(format!("\n[countersign: {} bytes of output left out]\n", self.left_out).bytes());
        }
        self.head.extend(self.tail);
        self.head
    }
}
