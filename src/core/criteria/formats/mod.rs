//! Reads a test report as a stream. This file knows XML, and tells the format by the root element. One file for each
//! format knows what its elements mean, and `tally` adds up what they find.
//!
//! A report may be UTF-8, UTF-16, or an ASCII-compatible encoding that it declares, such as ISO-8859-1. Any other
//! encoding is refused, as are broken tags, with the line and the cause. Captured output is skipped.

mod attributes;
mod dotnet;
mod error;
mod junit;
mod nunit;
mod source;
mod tally;
mod testng;
#[cfg(test)]
mod tests;
mod trx;
mod xunit;

use std::io::BufRead;

use encoding_rs::{UTF_16BE, UTF_16LE};
use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesDecl, Event},
};

use self::{
    error::Cause,
    junit::Junit,
    nunit::Nunit,
    source::ReportText,
    tally::{Format, Tally},
    testng::TestNg,
    trx::Trx,
    xunit::Xunit,
};
pub use self::{
    error::ReportError,
    tally::{Keep, Repeats},
};
use super::{Report, TestCase};

/// The size of the largest report that is read.
pub const MAX_REPORT_BYTES: u64 = 512 << 20;
const MAX_DEPTH: usize = 256;

impl Report {
    /// Reads one file. A well-formed report of a bad run is no error: see [`Report::defects`].
    pub fn read(reader: impl BufRead) -> Result<Report, ReportError> {
        Self::read_keeping(reader, &mut |_| true)
    }

    /// Reads one file of a project that says how its runner repeats cases.
    pub fn read_with(reader: impl BufRead, repeats: Repeats) -> Result<Report, ReportError> {
        read_up_to(reader, MAX_REPORT_BYTES, Tally::new(repeats, &mut |_| true))
    }

    /// Shows each case to `keep`, in order. A case that it declines is counted and, unless it failed, dropped.
    pub fn read_keeping(reader: impl BufRead, keep: Keep<'_>) -> Result<Self, ReportError> {
        read_up_to(reader, MAX_REPORT_BYTES, Tally::new(Repeats::default(), keep))
    }

    /// Each case, with the runner's account of its failure if the report is JUnit: its message, type and text.
    pub fn read_accounts(reader: impl BufRead) -> Result<Vec<(TestCase, String)>, ReportError> {
        let (mut accounts, keep) = (Vec::new(), &mut |_: &TestCase| true);
        let mut tally = Tally::new(Repeats::Tests, keep);
        tally.accounts = Some(&mut accounts);
        let cases = read_up_to(reader, MAX_REPORT_BYTES, tally)?.tests;
        accounts.resize(cases.len(), String::new());
        Ok(cases.into_iter().zip(accounts).collect())
    }
}

fn read_up_to(reader: impl BufRead, max_bytes: u64, tally: Tally<'_>) -> Result<Report, ReportError> {
    let mut xml = Reader::from_reader(source::open(reader, max_bytes));
    let report = read_events(&mut xml, tally);
    let report = if xml.get_ref().get_ref().is_past_limit() {
        Err(Cause::TooLarge { mebibytes: MAX_REPORT_BYTES >> 20 })
    } else {
        report
    };
    report.map_err(|cause| ReportError { line: source::line(xml.get_ref()), cause })
}

fn format_of(root: &str) -> Result<Box<dyn Format>, Cause> {
    let setting = match root {
        "testsuites" | "testsuite" | "testcase" => return Ok(Box::<Junit>::default()),
        "TestRun" => return Ok(Box::<Trx>::default()),
        "test-run" | "test-results" | "test-suite" => return Ok(Box::<Nunit>::default()),
        "assemblies" | "assembly" => return Ok(Box::<Xunit>::default()),
        "testng-results" => return Ok(Box::<TestNg>::default()),
        "gtester" => "meson test",
        "Site" => "ctest --output-junit FILE",
        "Catch" | "Catch2TestRun" => "--reporter junit",
        "doctest" => "--reporters=junit",
        "TestLog" | "TestResult" => "--log_format=JUNIT",
        "TestCase" => "-o FILE,junitxml",
        "robot" => "robot --xunit FILE",
        _ => return Err(Cause::UnknownFormat { root: format!("{root:.40}") }),
    };
    Err(Cause::OtherFormat { root: root.into(), setting: setting.into() })
}

fn read_events(xml: &mut Reader<ReportText<impl BufRead>>, mut tally: Tally<'_>) -> Result<Report, Cause> {
    let mut format: Option<Box<dyn Format>> = None;
    let mut buffer = Vec::new();
    let (mut seen_markup, mut depth) = (false, 0_usize);
    loop {
        let (inside, seen_root) = (depth > 0, format.is_some());
        let account = format.as_mut().and_then(|format| format.account());
        if inside && account.is_none() {
            source::skip_text(&mut xml.stream()).map_err(quick_xml::Error::from)?;
        }
        buffer.clear();
        let event = xml.read_event_into(&mut buffer)?;
        match (account, &event) {
            (Some(account), Event::Text(text)) => account.push_str(&text.xml10_content()),
            (Some(account), Event::CData(text)) => account.push_str(&text.xml10_content()),
            (Some(account), Event::GeneralRef(name)) => account.extend(unescape(&format!("&{};", &**name)).ok()),
            _ => {}
        }
        let closes = matches!(event, Event::Empty(_) | Event::End(_));
        match event {
            Event::Start(_) | Event::Empty(_) if seen_root && !inside => return Err(Cause::SecondDocument),
            Event::Start(_) | Event::Empty(_) if depth >= MAX_DEPTH => return Err(Cause::TooDeep { limit: MAX_DEPTH }),
            Event::Start(element) | Event::Empty(element) => {
                let format = match &mut format {
                    Some(format) => format,
                    None => format.insert(format_of(element.local_name().into_inner())?),
                };
                format.open(&element, &mut tally)?;
                depth += 1;
            }
            Event::End(_) => {}
            Event::Decl(_) if seen_root => return Err(Cause::SecondDocument),
            Event::Decl(_) if seen_markup => return Err(Cause::LateDeclaration),
            Event::Decl(declaration) => obey(&declaration, xml.get_mut())?,
            Event::DocType(_) => return Err(Cause::Dtd),
            Event::Comment(_) | Event::PI(_) => {}
            Event::Text(text) if text.trim_ascii().is_empty() => continue,
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) if inside => {}
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => return Err(Cause::StrayText),
            Event::Eof if inside => return Err(Cause::Truncated),
            Event::Eof if seen_root => return Ok(tally.finish()),
            Event::Eof => return Err(Cause::Empty),
        }
        if let Some(format) = format.as_mut().filter(|_| closes) {
            format.close(&mut tally);
            depth = depth.saturating_sub(1);
        }
        seen_markup = true;
    }
}

/// Switches to the declared encoding. UTF-16 is told by the first bytes, whatever the declaration says.
fn obey(declaration: &BytesDecl<'_>, source: &mut ReportText<impl BufRead>) -> Result<(), Cause> {
    let decoder = &mut source.get_mut().decoder;
    let Some(label) = declaration.encoding().transpose().map_err(quick_xml::Error::from)? else { return Ok(()) };
    match declaration.encoder() {
        _ if [UTF_16LE, UTF_16BE].contains(&decoder.encoding()) => {}
        Some(declared) if [UTF_16LE, UTF_16BE].contains(&declared) => {}
        // The decoder can only be changed before it has gone past the first `>`.
        _ if declaration.contains('>') => return Err(Cause::BracketInDeclaration),
        Some(declared) if declared.is_ascii_compatible() => decoder.set_encoding(declared),
        _ => return Err(Cause::UnknownEncoding { label: format!("{:.40}", format!("{label:?}")) }),
    }
    Ok(())
}
