//! Pages that list the files that a command wrote.

use crate::{
    documents::paths,
    language::phrase,
    names::RepoPath,
    pages::{Page, Tone},
    say,
};

pub fn decision_page(files: &[RepoPath]) -> Page {
    let (mut page, contract, decisions) = (written_page(files), paths::contract(), paths::DECISIONS);
    page.line(say!("setup.fill-in-decision", contract, decisions));
    page.then_status();
    page
}

pub fn written_page(files: &[RepoPath]) -> Page {
    let mut page = Page::default();
    for path in files {
        page.labelled(Tone::Good, phrase("setup.wrote"), path.to_string());
    }
    if files.is_empty() {
        page.line(phrase("setup.nothing-changed"));
    }
    page
}
