//! The code keeps to the layers that docs/architecture.md describes.

use std::{fs, path::Path};

use regex::Regex;

/// The folders of `src`, in the order of the page's table.
fn layers() -> Vec<String> {
    let page = include_str!("../../docs/architecture.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| Folder")).take_while(|line| line.starts_with('|'));
    let cells = rows.skip(2).map(|row| row.split('|').nth(1).unwrap());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
}

fn rank(folder: &str) -> usize {
    layers().iter().position(|layer| layer == folder).unwrap_or_else(|| panic!("the table lacks {folder}"))
}

struct Source {
    /// Below `src`.
    path: String,
    folder: String,
    /// Without its lines of comment.
    code: String,
}

/// Every file in a folder of `src`, but the tests.
fn sources() -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: &Path| {
        let path = file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let text = fs::read_to_string(file).unwrap();
        let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        Source { folder: path.split('/').next().unwrap().into(), path, code: code.join("\n") }
    };
    let rust = files.filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    let sources: Vec<Source> = rust.map(|file| read(&file)).filter(|it| !it.path.contains("/tests")).collect();
    assert!(sources.len() > 100);
    sources
}

/// The first name of each path that starts at the crate's root.
fn imports(code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let (mut depth, mut outer) = (0, String::new());
        for c in rest.chars() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match depth {
                0 => break,
                1 if c != '{' => outer.push(c),
                _ => {}
            }
        }
        let paths = if rest.starts_with('{') { outer.split(',').collect() } else { vec![rest] };
        let first = |path: &str| path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
        names.extend(paths.into_iter().map(first));
    }
    names
}

/// Asserts that only the files that `may` allows hold `pattern`, and that one of them does.
#[track_caller]
fn assert_confined(pattern: &str, may: impl Fn(&Source) -> bool) {
    let pattern = Regex::new(pattern).unwrap();
    let (allowed, others): (Vec<_>, Vec<_>) =
        sources().into_iter().filter(|it| pattern.is_match(&it.code)).partition(may);
    let found: Vec<_> = others.iter().map(|it| (&it.path, pattern.find(&it.code).unwrap().as_str())).collect();
    assert_eq!(found, []);
    assert!(!allowed.is_empty());
}

#[test]
fn imports_point_down() {
    assert_eq!(imports("use crate::{a::{b, c}, d};\ncrate::e::f(g, h)"), ["a", "d", "e"]);
    let layers = layers();
    for source in sources() {
        let above = &layers[..rank(&source.folder)];
        let upward: Vec<String> = imports(&source.code).into_iter().filter(|name| above.contains(name)).collect();
        assert!(upward.is_empty(), "{} imports {upward:?}", source.path);
    }
}

#[test]
fn only_git_uses_gix() {
    assert_confined(r"\bgix::", |it| it.folder == "git");
}

#[test]
fn the_core_does_no_io_and_sees_no_clock() {
    let world = r"\b(fs|process|thread)::|Tcp|Udp|\b(SystemTime|Instant|now_utc|UNIX_EPOCH|getrandom|tempfile|walkdir)\b|std::path\b";
    assert_confined(world, |it| rank(&it.folder) < rank("gate"));
}

#[test]
fn nothing_that_is_judged_depends_on_the_readers_language() {
    let is_above_core = |it: &Source| rank(&it.folder) < rank("gate");
    assert_confined(r"Choice::current|\b(say!|phrase|term)\(", |it| {
        is_above_core(it) || it.folder == "language" || it.path == "documents/templates.rs"
    });
}

#[test]
fn the_library_never_prints_prompts_or_reads_the_environment() {
    let talk = r"\b(e?print(ln)?|dbg)!|[^.]\bstd(in|out|err)\(\)|\b(rpassword|indicatif|clap)::";
    let surroundings = r"\benv::(vars?|vars?_os|args|args_os|current_dir|home_dir)\b";
    assert_confined(&format!("{talk}|{surroundings}"), |it| it.folder == "cli");
}
