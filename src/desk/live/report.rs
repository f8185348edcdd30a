//! A verdict in the words that a check has room for. Whoever can see the request reads them, and needs no login.

use crate::{
    desk::place::Place,
    forge::checks::{CheckReport, CheckState, OpenRequest},
    gate::{Finding, Verdict},
    language::{Worded, phrase, term},
    names::{Origin, Slug},
    pages::{Page, Tone, verdict},
    say,
    text::escape::visible,
    workflow::{Error, history::History},
};

/// It fits a line of a request's page, and GitLab's limit of 255.
const MAX_HEADLINE_CHARS: usize = 200;
/// GitHub refuses a summary of more than 65,535.
const MAX_DETAIL_BYTES: usize = 60_000;
/// GitLab refuses a longer one.
const MAX_LINK_BYTES: usize = 255;

#[derive(Clone)]
pub struct Wording {
    pub state: CheckState,
    headline: String,
    details: String,
    /// The one to link to.
    delivery: Option<Slug>,
}

impl Wording {
    pub fn plain(state: CheckState, text: impl Into<String>) -> Self {
        let headline = text.into();
        Self { state, details: Page::default().line(&headline).to_markdown(), headline, delivery: None }
    }

    pub fn of_verdict(verdict: &Verdict) -> Self {
        let slugs = Vec::from_iter(verdict.deliveries.iter().map(|chain| chain.slug.as_str())).join(", ");
        let what = if slugs.is_empty() { phrase("verdict.nothing-here-needs-signature") } else { &slugs };
        let own = match verdict.may_merge() {
            true => Self::plain(CheckState::Passed, format!("{}: {what}", term(&verdict.outcome))),
            false => Self::of_findings(&verdict.findings),
        };
        let delivery = own.delivery.clone().or_else(|| Some(verdict.deliveries.first()?.slug.clone()));
        Self { details: verdict::page(verdict).to_markdown(), delivery, ..own }
    }

    pub fn of_promotion(history: &History) -> Self {
        if !history.is_accepted() {
            // Its deliveries are no longer open, so there is none to link to.
            return Self { delivery: None, ..Self::of_findings(&history.findings) };
        }
        Self::plain(CheckState::Passed, format!("{}: {}", term(&history.outcome), phrase("check.each-step")))
    }

    pub fn of_error(error: &Error) -> Self {
        match error {
            Error::Refused(findings) => Self::of_findings(findings),
            Error::CannotJudge(cause) => Self::plain(CheckState::Unjudged, say!("check.cannot-judge", cause)),
        }
    }

    fn of_findings(findings: &[Finding]) -> Self {
        let headline = match findings {
            [] => phrase("verdict.this-may-not-merge").into(),
            [first, others @ ..] => {
                let slug = first.delivery.as_ref().map(|slug| format!("{slug}: ")).unwrap_or_default();
                let count = if others.is_empty() { String::new() } else { format!(" (+{})", others.len()) };
                format!("{}{count}: {slug}{}", first.code, first.message.localized())
            }
        };
        let mut page = Page::default();
        verdict::findings(page.line(phrase("verdict.this-may-not-merge")), Tone::Bad, findings);
        let delivery = findings.iter().find_map(|finding| finding.delivery.clone());
        Self { state: CheckState::Blocked, headline, details: page.to_markdown(), delivery }
    }

    /// Says which of a commit's several grounds this is.
    pub fn about(self, request: &OpenRequest, base: &str) -> Self {
        let which = say!("check.request-into", number = request.number, base);
        let details = format!("{}\n{}", Page::default().line(&which).to_markdown(), self.details);
        Self { headline: format!("{which}: {}", self.headline), details, ..self }
    }

    /// `desk` is its origin, and its name for the repository. It shows only the deliveries that are on a branch.
    pub fn report(self, desk: Option<(&Origin, &Slug)>, branch: Option<&str>) -> CheckReport {
        let link = desk.and_then(|(origin, repository)| {
            let place = |slug: &Slug, branch: Option<&str>| {
                Place { repository: repository.clone(), slug: slug.clone(), branch: branch.map(Into::into) }.address()
            };
            let shown = self.delivery.as_ref().filter(|_| branch.is_some());
            let paths = shown.into_iter().flat_map(|slug| [place(slug, branch), place(slug, None)]);
            let mut links = paths.chain([format!("/r/{repository}")]).map(|path| format!("{origin}{path}"));
            links.find(|link| link.len() <= MAX_LINK_BYTES)
        });
        CheckReport { state: self.state, headline: one_line(&self.headline), details: abridged(self.details), link }
    }
}

fn one_line(text: &str) -> String {
    let line = visible(text).replace(char::is_control, " ");
    match line.char_indices().nth(MAX_HEADLINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.trim().into(),
    }
}

/// It is cut between lines, so that no escape loses what it guards.
fn abridged(mut markdown: String) -> String {
    if markdown.len() > MAX_DETAIL_BYTES {
        markdown.truncate(markdown[..markdown.floor_char_boundary(MAX_DETAIL_BYTES)].rfind('\n').unwrap_or(0));
        markdown.push_str("\n\n…\n");
    }
    markdown
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn any_text_fits_a_check_and_stays_text(text in "(?s).{0,40}", copies in 1..4_000_usize, branch in "[a-zé/#?]{0,200}") {
            let (origin, name): (Origin, Slug) = ("https://sign.example.com".parse().unwrap(), "shop".parse().unwrap());
            let wording = Wording::of_error(&Error::cannot(format!("<b>@all\n{}", text.repeat(copies))));
            let report = Wording { delivery: Some(name.clone()), ..wording }.report(Some((&origin, &name)), Some(&branch));
            assert!(report.headline.chars().count() <= 255 && !report.headline.contains(char::is_control));
            assert!(report.details.len() <= 65_535 && !report.details.contains("<b>") && !report.details.contains(">@"));
            let link = report.link.unwrap();
            assert!(link.len() <= 255 && link.starts_with("https://sign.example.com/r/shop/d/shop") && !link.contains('#'));
        }
    }
}
