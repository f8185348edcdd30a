//! Deliveries that are made from another tool's folder.

mod archive;
mod signing;
mod starting;

use crate::support::*;

fn in_change(name: &str) -> String {
    format!("{CHANGE}/{name}")
}

impl Project {
    /// Does by hand what `openspec archive` does. The runners' tests use the real one.
    fn archive(&self) {
        std::fs::create_dir_all(self.root.join("openspec/changes/archive")).unwrap();
        self.git(&format!("mv {CHANGE} {ARCHIVED}"));
        let text = std::fs::read_to_string(self.root.join(MAIN_SPEC)).unwrap();
        let (start, end) = (text.find("### Requirement: Lend").unwrap(), text.find("### Requirement: Fine").unwrap());
        self.commit_file(MAIN_SPEC, format!("{}{SHORTER_LOAN}\n{}\n{HOLD}", &text[..start], &text[end..]));
    }

    /// Lands the accepted change, and archives it on the branch `archive`.
    fn archive_afterwards(&self) {
        self.land_checked("feature");
        self.git("switch --quiet --create archive");
        self.archive();
    }

    fn shapes(&self) -> Vec<String> {
        let audit = self.run("history --from start --to main --format json").passes().json();
        audit["steps"].as_array().unwrap().iter().map(|step| step["shape"].as_str().unwrap().into()).collect()
    }
}
