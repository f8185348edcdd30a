//! The text of a report: limited in size, decoded, and counted in lines.

use std::io::{self, BufRead, BufReader, Read, Take};

use bstr::ByteSlice;
use quick_xml::encoding::DecodingReader;

pub(super) type ReportText<R> = BufReader<Decoded<R>>;

pub(super) struct Decoded<R> {
    pub decoder: DecodingReader<Take<R>>,
    newlines: u64,
}

pub(super) fn open<R: BufRead>(reader: R, max_bytes: u64) -> ReportText<R> {
    BufReader::new(Decoded { decoder: DecodingReader::new(reader.take(max_bytes + 1)), newlines: 0 })
}

/// The line that the parser has reached.
pub(super) fn line<R>(source: &ReportText<R>) -> u64 {
    source.get_ref().newlines.saturating_sub(newlines(source.buffer())) + 1
}

impl<R> Decoded<R> {
    pub fn is_past_limit(&self) -> bool {
        self.decoder.get_ref().limit() == 0
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer)?;
        self.newlines += newlines(&buffer[..length]);
        Ok(length)
    }
}

/// Sums in bytes, a chunk at a time, which the compiler turns into vector instructions.
fn newlines(text: &[u8]) -> u64 {
    text.chunks(128).map(|chunk| u64::from(chunk.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>())).sum()
}

/// Moves to the next tag. Captured output and stack traces are most of a report, and the parser would copy them.
pub(super) fn skip_text(text: &mut impl BufRead) -> io::Result<()> {
    const CDATA: &[u8] = b"<![CDATA[";
    loop {
        let available = text.fill_buf()?;
        let plain = available.find_byte(b'<').unwrap_or(available.len());
        let (at_cdata, at_tag) = (available[plain..].starts_with(CDATA), plain < available.len());
        text.consume(plain);
        if at_cdata {
            text.consume(CDATA.len());
            skip_cdata(text)?;
        } else if at_tag || plain == 0 {
            return Ok(());
        }
    }
}

/// Moves past the next `]]>`, which may straddle two reads.
fn skip_cdata(text: &mut impl BufRead) -> io::Result<()> {
    let mut last_two = [0; 2];
    loop {
        let available = text.fill_buf()?;
        let end = available.find_byte(b'>');
        let content = &available[..end.unwrap_or(available.len())];
        last_two = match *content {
            [] => last_two,
            [last] => [last_two[1], last],
            [.., before, last] => [before, last],
        };
        let length = content.len() + usize::from(end.is_some());
        text.consume(length);
        match end {
            Some(_) if last_two == *b"]]" => return Ok(()),
            Some(_) => last_two = [0; 2],
            None if length == 0 => return Ok(()),
            None => {}
        }
    }
}
