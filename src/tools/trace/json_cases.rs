//! A report's cases as JSON, one a line.

use std::io::{self, BufReader, BufWriter, Seek, Write};

use serde_json::json;
use tempfile::SpooledTempFile;

use crate::{
    criteria::{Report, TestCase},
    text::escape,
};

/// They wait in a temporary file until the whole report is known to be good.
pub(super) struct JsonCases {
    spool: io::Result<BufWriter<SpooledTempFile>>,
    line: Vec<u8>,
    separator: &'static [u8],
}

impl JsonCases {
    pub fn new() -> Self {
        const IN_MEMORY_BYTES: usize = 8 << 20;
        let spool = BufWriter::with_capacity(1 << 18, SpooledTempFile::new(IN_MEMORY_BYTES));
        Self { spool: Ok(spool), line: Vec::new(), separator: b"\n    " }
    }

    pub fn push(&mut self, case: &TestCase) {
        let Ok(spool) = &mut self.spool else { return };
        self.line.clear();
        self.line.extend(std::mem::replace(&mut self.separator, b",\n    "));
        let written = serde_json::to_writer(&mut self.line, case).map_err(io::Error::from).and_then(|()| {
            // Most lines hold nothing that a terminal or a CI log could act on.
            if self.line.iter().all(|&byte| byte < 0x7f && byte != b'#') {
                return spool.write_all(&self.line);
            }
            spool.write_all(escape::json(&String::from_utf8_lossy(&self.line)).as_bytes())
        });
        if let Err(error) = written {
            self.spool = Err(error);
        }
    }

    pub fn print(self, Report { totals, defects, .. }: &Report) -> io::Result<()> {
        let mut spool = self.spool?.into_inner()?;
        spool.rewind()?;
        let head = format!("{{\n  \"totals\": {},\n  \"defects\": {},\n  \"tests\": [", json!(totals), json!(defects));
        let mut stdout = io::stdout().lock();
        stdout.write_all(escape::json(&head).as_bytes())?;
        io::copy(&mut BufReader::with_capacity(1 << 18, spool), &mut stdout)?;
        stdout.write_all(b"\n  ]\n}\n")
    }
}
