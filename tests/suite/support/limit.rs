//! Trying a limit at the figure that `docs/limits.md` gives it.

use std::{fs::File, panic};

use super::*;

/// Far above what any case needs, and far below what a missing limit would take.
#[cfg(target_os = "linux")]
const CAPS: &str = "ulimit -d 1500000 && ulimit -t 300 || exit 99";

/// An exit code, and something that is said.
pub type Ending = (i32, &'static str);

pub struct Limit {
    /// Its row on the page.
    pub name: &'static str,
    /// Runs the program on input of this size, in a project that has the example delivery drafted.
    pub attempt: fn(&Project, usize) -> Outcome,
    pub at_edge: Ending,
    pub past_edge: Ending,
}

impl Limit {
    /// Tries every one, even after a failure.
    pub fn all_hold(limits: &[Self]) {
        let fails = |it: &&Self| {
            let attempt = |size| (it.attempt)(&Project::drafted(), size);
            panic::catch_unwind(|| holds(it.name, it.at_edge, it.past_edge, attempt)).is_err()
        };
        assert_eq!(limits.iter().filter(fails).map(|it| it.name).collect::<Vec<_>>(), [""; 0]);
    }
}

#[track_caller]
pub fn holds(name: &str, at_edge: Ending, past_edge: Ending, attempt: impl Fn(usize) -> Outcome) {
    let edge = stated_limit(name);
    for (size, (code, text)) in [(edge, at_edge), (edge + 1, past_edge)] {
        let Outcome { code: actual, stdout, stderr } = attempt(size);
        let said = stdout + &stderr;
        assert!(actual == Some(code) && said.contains(text), "{name}, at {size}: exit {actual:?}\n{said:.2000}");
        assert!(size > edge || !said.contains(past_edge.1), "{name} is refused at {size}:\n{said:.2000}");
    }
}

/// For a limit that drops what is past it. `kept` offers the program so many, and counts those that it keeps.
#[track_caller]
pub fn keeps_at_most(name: &str, kept: impl Fn(usize) -> usize) {
    let edge = stated_limit(name);
    assert_eq!([kept(edge), kept(edge + 1)], [edge; 2], "{name}");
}

pub fn stated_limit(name: &str) -> usize {
    stated_limits().find(|(row, _)| *row == name).unwrap_or_else(|| panic!("no row is {name:?}")).1
}

/// Each row's name and figure.
pub fn stated_limits() -> impl Iterator<Item = (&'static str, usize)> {
    let rows = include_str!("../../../docs/limits.md").lines().filter_map(|line| line.strip_prefix("| "));
    rows.filter(|row| !row.starts_with("Limit |")).map(|row| {
        let cells: Vec<&str> = row.split(" | ").collect();
        let (number, unit) = cells[1].split_once(' ').unwrap_or((cells[1], "bytes"));
        let power = ["bytes", "KiB", "MiB", "GiB"].iter().position(|known| *known == unit.replace("seconds", "bytes"));
        (cells[0], number.replace(',', "").parse::<usize>().unwrap() << (10 * power.unwrap()))
    })
}

/// `text`, filled up to `size` bytes with spaces.
pub fn padded(text: &str, size: usize) -> String {
    text.to_owned() + &" ".repeat(size - text.len())
}

/// What a line of a diff counts beyond its text.
pub const BYTES_PER_LINE: usize = 32;

/// A new file of one line, whose diff counts as `size` bytes.
pub fn file_with_diff_of(size: usize) -> String {
    "a".repeat(size - "@@ -0,0 +1,1 @@".len() - 2 * BYTES_PER_LINE) + "\n"
}

impl Project {
    /// Like [`Self::command`], under a cap on memory and CPU time. Only Linux enforces the one on memory.
    pub fn capped_command(&self, arguments: &str) -> std::process::Command {
        #[cfg(target_os = "linux")]
        return self.in_shell(CAPS, arguments);
        #[cfg(not(target_os = "linux"))]
        self.command(arguments)
    }

    pub fn run_capped(&self, arguments: &str) -> Outcome {
        self.capped_command(arguments).output().unwrap().into()
    }

    /// Writes a file of zeros, which takes no room on the disk.
    pub fn write_zeros(&self, path: &str, size: usize) {
        self.write(path, "");
        File::create(self.root.join(path)).unwrap().set_len(size as u64).unwrap();
    }
}
