//! What the fuzz targets share.

/// The input, if it is UTF-8 text with plain line feeds and no byte order mark.
pub fn clean_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains(['\r', '\0', '\u{feff}']))
}

/// Clean text, as an editor on Windows saves it.
pub fn with_bom_and_crlf(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()
}
