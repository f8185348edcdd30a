//! An image that says how many criteria are kept. It refers to nothing outside itself.

use std::{fs::File, io::Read, path::Path};

use crate::{
    record::{Grade, Graded},
    workflow::{Result, files},
};

const START: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" class="countersign-strength""#;
const LABEL: &str = "criteria";

/// A badge is often committed, so an earlier one is replaced even if git tracks it. No other file is.
pub fn refuse_other_file(path: &Path) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(START.len() as u64).read_to_end(&mut start)).map_err(files::at(path))?;
    if start.is_empty() || start == START.as_bytes() {
        return Ok(());
    }
    Err(files::invalid(path, "it is no badge of `strength`, and was left as it is. Name another file to write to"))
}

pub fn svg(criteria: &[&Graded]) -> String {
    let count = |grade| criteria.iter().filter(|graded| graded.strength == grade).count();
    let (colour, value) = match (criteria.len(), count(Grade::Kept), count(Grade::Broken)) {
        (0, ..) => ("#6e7781", "none graded".into()),
        (all, kept, 0) => (if kept == all { "#1a7f37" } else { "#9a6700" }, format!("{kept}/{all} kept")),
        (all, kept, broken) => ("#cf222e", format!("{kept}/{all} kept, {broken} broken")),
    };
    // Each text is stretched to its room, so the reader's font does not matter.
    let [left, right] = [LABEL, &value].map(|text| 6 * text.len() + 12);
    let text = |at: usize, room: usize, text: &str| {
        format!(r#"<text x="{}" y="14" textLength="{}">{text}</text>"#, at + 6, room - 12)
    };
    format!(
        r##"{START} width="{width}" height="20" role="img">
<title>{LABEL}: {value}</title>
<rect width="{left}" height="20" fill="#424a53"/>
<rect x="{left}" width="{right}" height="20" fill="{colour}"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">{}{}</g>
</svg>
"##,
        text(0, left, LABEL),
        text(left, right, &value),
        width = left + right,
    )
}
