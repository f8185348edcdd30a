//! An OpenSpec change, and a delivery that is made from it.

use super::*;

pub const CHANGE: &str = "openspec/changes/add-holds";
pub const ARCHIVED: &str = "openspec/changes/archive/2026-05-04-add-holds";
pub const MAIN_SPEC: &str = "openspec/specs/loans/spec.md";
pub const HOLDS: &str = "add-holds";

pub const LOANS: &str = "# loans Specification\n\n## Purpose\nReaders borrow books, and bring them back in good time.\n\n\
    ## Requirements\n\n### Requirement: Lend\nThe system SHALL lend a book for 21 days.\n\n\
    #### Scenario: Scanned\n- **WHEN** a book is scanned\n- **THEN** it is due in 21 days\n\n\
    ### Requirement: Fine\nThe system SHALL charge a fine.\n\n\
    #### Scenario: Late\n- **WHEN** a book is late\n- **THEN** 1 coin is due\n";
pub const HOLD: &str = "### Requirement: Hold\nThe system SHALL hold a book.\n\n\
    #### Scenario: Asked\n- **WHEN** a reader asks\n- **THEN** the book is held for 3 days\n";
pub const SHORTER_LOAN: &str = "### Requirement: Lend\nThe system SHALL lend a book for 14 days.\n\n\
    #### Scenario: Scanned\n- **WHEN** a book is scanned\n- **THEN** it is due in 14 days\n";
const PROPOSAL: &str = "# Change: Hold books\n\n## Why\nReaders come for a book and find that someone else has just taken it.\n\n\
    ## What Changes\n- Add holds\n- Shorten loans\n";

impl Project {
    /// A base with OpenSpec's main spec, tagged `start`, and the change in the work tree of `feature`.
    pub fn with_change() -> Self {
        let project = Self::new();
        project.commit_file(MAIN_SPEC, LOANS);
        project.git("tag start");
        project.git("switch --quiet --create feature");
        let delta = format!("## ADDED Requirements\n\n{HOLD}\n## MODIFIED Requirements\n\n{SHORTER_LOAN}");
        for (name, text) in [
            ("proposal.md", PROPOSAL),
            (".openspec.yaml", "schema: spec-driven\n"),
            ("specs/loans/spec.md", &delta),
            ("design.md", "## Decisions\n\n- [x] Keep holds in memory\n- [ ] Keep them on disk\n"),
            ("tasks.md", "## 1. Build\n\n- [ ] 1.1 Write `src/holds.py`\n- [ ] 1.2 Test it\n"),
        ] {
            project.write(&format!("{CHANGE}/{name}"), text);
        }
        project
    }

    /// Starts a delivery from a folder, with a test that cites each criterion. Nothing is written in its documents.
    pub fn start_from(&self, slug: &str, folder: &str, options: &str) {
        let tests = "--verify 'sh tests/run.sh' --report build/junit.xml";
        self.run(&format!("new {slug} --from {folder} {tests} {options}")).passes();
        if !options.contains("--kind spec") {
            self.build_citing(slug);
        }
        self.commit("Start from the folder");
    }

    /// Writes the delivery's code, and a report in which a test cites each of its criteria.
    pub fn build_citing(&self, slug: &str) {
        let unbound = self.run(&format!("bind {slug} --format json")).passes().json()["unbound"].clone();
        let case = |id: &serde_json::Value| format!("<testcase name=\"checks {}\"/>\n", id.as_str().unwrap());
        let cases: String = unbound.as_array().unwrap().iter().map(case).collect();
        self.write("tests/report.xml", format!("<testsuite>\n<testcase name=\"other\"/>\n{cases}</testsuite>\n"));
        self.write(&format!("src/{slug}.py"), "def hold():\n    return 3\n");
    }

    /// The change's delivery, taken through the chain and seen to pass.
    pub fn change_accepted() -> Self {
        static ACCEPTED: std::sync::LazyLock<super::image::Image> = std::sync::LazyLock::new(|| {
            let project = Project::with_change();
            project.start_from(HOLDS, CHANGE, "");
            project.agree(HOLDS);
            project.accept_part(HOLDS);
            project.merge_check().passes().says("verified");
            project.image()
        });
        Self::restore(&ACCEPTED)
    }
}
