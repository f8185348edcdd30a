//! Seeded random inputs, with real git as the model of what the answer must be.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use countersign::{
    git::{BranchFacts, Item, ItemKind, Repo, Tips},
    names::Digest,
};

use crate::support::*;

/// Names that sort differently as files and as folders, and some that need quoting.
const NAMES: [&str; 8] = ["a", "a.b", "a0", "a-", "b", "sp ace", "new\nline", "\u{e9}*"];

fn any_path(dice: &mut Dice, names: &[&str]) -> String {
    (0..=dice.below(3)).map(|_| dice.pick(names)).collect::<Vec<_>>().join("/")
}

fn commit_header(branch: &str, date: usize) -> String {
    format!("commit refs/heads/{branch}\ncommitter A <a@example.com> {date} +0000\ndata <<END\n{branch}\nEND\n")
}

#[test]
fn the_branch_change_is_what_git_diff_tree_finds() {
    let (project, mut dice, mut script) = (Project::new(), Dice::new("trees"), String::new());
    for number in 0..80 {
        script += &commit_header(&format!("c{number}"), number);
        script += &if number == 0 { String::new() } else { format!("from refs/heads/c{}\n", number - 1) };
        for _ in 0..=dice.below(8) {
            let (path, content) =
                (any_path(&mut dice, &NAMES).replace('\n', "\\n").replace('b', "\\377"), dice.below(3) + 1);
            script += &match ["100644", "100644", "100755", "120000", "160000", ""][dice.below(6)] {
                "" => format!("D \"{path}\"\n"),
                "160000" => format!("M 160000 {} \"{path}\"\n", content.to_string().repeat(40)),
                mode => format!("M {mode} inline \"{path}\"\ndata 1\n{content}\n"),
            };
        }
    }
    project.feed("git", "fast-import --quiet", script).passes();
    let repo = Repo::discover(&project.root).unwrap();
    let side = |item: Option<Item>| {
        let Some(Item { kind, id }) = item else { return ("000000", "0".repeat(40)) };
        let modes = [
            (ItemKind::File, "100644"),
            (ItemKind::Executable, "100755"),
            (ItemKind::Link, "120000"),
            (ItemKind::Submodule, "160000"),
        ];
        (modes.iter().find(|(known, _)| *known == kind).unwrap().1, id.to_string())
    };
    for number in 0..70 {
        let [base, head] =
            [number, number + 1 + dice.below(9)].map(|at| repo.resolve(&format!("refs/heads/c{at}")).unwrap());
        let raw =
            project.program("git", &format!("diff-tree -r -z --no-renames {base} {head}")).output().unwrap().stdout;
        let fields: Vec<&[u8]> = raw.split(|byte| *byte == 0).collect();
        let mut expected: Vec<_> = fields
            .chunks_exact(2)
            .map(|it| (it[1], String::from_utf8_lossy(&it[0][1..it[0].len() - 2]).into_owned()))
            .collect();
        expected.sort();

        let tree = |commit| repo.objects().commit(commit).unwrap().tree;
        let differences = repo.objects().diff(tree(base), tree(head)).unwrap();
        let found = differences.iter().map(|it| {
            let ((old_mode, old), (new_mode, new)) = (side(it.old), side(it.new));
            (it.path.as_bytes(), format!("{old_mode} {new_mode} {old} {new}"))
        });
        assert_eq!(found.collect::<Vec<_>>(), expected);
        let BranchFacts::One { branch, .. } =
            repo.objects().branch_facts(Tips { base, head, snapshot: None }, &[]).unwrap()
        else {
            panic!("one line of history")
        };
        assert!(branch.change.paths().map(|path| path.as_bytes()).eq(expected.iter().map(|(path, _)| *path)));
    }
}

#[test]
fn merge_bases_are_gits_whatever_the_dates() {
    let (project, mut dice, mut script) = (Project::new(), Dice::new("histories"), String::new());
    // The model gets the same graph with honest dates, since wrong ones can mislead git itself.
    for number in 0..60_usize {
        let mut parents: Vec<_> = (0..=dice.below(3)).filter_map(|_| number.checked_sub(1 + dice.below(7))).collect();
        parents.sort_unstable();
        parents.dedup();
        for (line, date) in [("skewed", 1 + dice.below(40)), ("honest", 1 + number)] {
            script += &commit_header(&format!("{line}{number}"), date);
            for (at, parent) in parents.iter().enumerate() {
                script += &format!("{} refs/heads/{line}{parent}\n", if at == 0 { "from" } else { "merge" });
            }
        }
    }
    project.feed("git", "fast-import --quiet", script).passes();
    let repo = Repo::discover(&project.root).unwrap();
    let name = |id| repo.objects().commit(id).unwrap().summary[6..].to_owned();
    let mut with_several = 0;
    for _ in 0..200 {
        let one = dice.below(52);
        let other = one + dice.below(8);
        let listed = Outcome::from(
            project.program("git", &format!("merge-base --all honest{one} honest{other}")).output().unwrap(),
        );
        let mut expected: Vec<_> = listed.stdout.lines().map(|id| name(id.parse().unwrap())).collect();
        let [ours, theirs] = [one, other].map(|at| repo.resolve(&format!("skewed{at}")).unwrap());
        let bases = repo.objects().divergence(&[ours], &[theirs]).unwrap().merge_bases(repo.objects()).unwrap();
        let mut found: Vec<_> = bases.into_iter().map(name).collect();
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{one} and {other}");
        assert_eq!(repo.objects().is_ancestor(ours, theirs).unwrap(), expected == [one.to_string()]);
        with_several += usize::from(found.len() > 1);
    }
    assert!(with_several > 0);
}

#[test]
fn ledger_merges_commute_and_give_the_union() {
    let mut dice = Dice::new("ledgers");
    let project = Project::accepted();
    let mut union = String::new();
    for name in ["x", "y", "z"] {
        let files = (0..12).map(|_| {
            let text = dice.below(20).to_string();
            put(&format!("0{}/0{}/d{}/{}.json", dice.below(2), dice.below(2), dice.below(2), Digest::of(&text)), &text)
        });
        let files: String = files.collect();
        project.git(&format!("init --quiet --bare --template= ../{name}.git"));
        project.git(&format!("remote add {name} ../{name}.git"));
        project
            .at(&format!("{name}.git"))
            .feed("git", "fast-import --quiet", commit_header(LEDGER, 1) + &files)
            .passes();
        union += &files;
    }
    let tree = |project: &Project| project.git(&format!("rev-parse {LEDGER}^{{tree}}"));
    let expected = tree(&project.copy().after(|it| it.change_ledger(&union)));
    for order in ["xyz", "xzy", "yxz", "yzx", "zxy", "zyxzx"] {
        let project = project.copy();
        order.chars().for_each(|name| drop(project.run(&format!("sync {name} --fetch-only")).passes()));
        assert_eq!(tree(&project), expected, "{order}");
    }
}

/// One random edit of the work tree or the index.
#[cfg(unix)]
fn disturb(project: &Project, dice: &mut Dice) {
    let path = any_path(dice, &["a", "b", "c.log", "sp ace"]);
    let place = project.root.join(&path);
    let git = |arguments: &str| drop(project.program("git", arguments).arg(&path).output().unwrap());
    let clear = || {
        place.ancestors().take_while(|it| *it != project.root).for_each(|it| drop(fs::remove_file(it)));
        fs::remove_dir_all(&place).ok();
    };
    match dice.below(10) {
        0 => clear(),
        1 => git("add --force --"),
        2 => git("rm -r --force --cached --"),
        3 => git("add --intent-to-add --"),
        kind => {
            clear();
            project.write(&path, ["one\n", "two\r\n", "\0\r\n", ""][dice.below(4)]);
            match kind {
                4 => project.link(&path, "nowhere"),
                5 => fs::set_permissions(&place, fs::Permissions::from_mode(0o755)).unwrap(),
                6 => git("add --force --"),
                _ => {}
            }
        }
    }
}

#[test]
#[cfg(unix)]
fn a_snapshot_is_what_git_add_all_would_commit() {
    for setting in ["core.autocrlf false", "core.autocrlf true", "core.autocrlf input", "core.fileMode false"] {
        for sparse in [None, Some("--no-sparse-index"), Some("--sparse-index")] {
            let (project, mut dice) = (Project::new(), Dice::new(format!("{setting} {sparse:?}")));
            // The library reads the real user's settings, so the repository's own must outrank them.
            for setting in ["core.excludesFile /dev/null", "core.autocrlf false", "core.safecrlf false", setting] {
                project.git(&format!("config {setting}"));
            }
            project.commit_file(".gitignore", "*.log\n");
            if let Some(index) = sparse {
                project.git(&format!("sparse-checkout set --cone {index} a b c.log 'sp ace'"));
            }
            for round in 0..6 {
                (0..8).for_each(|_| disturb(&project, &mut dice));
                let repo = Repo::discover(&project.root).unwrap();
                let snapshot = repo.work_tree().unwrap().snapshot().unwrap();
                let status = project.git("status --short --ignored");
                project.git("add --all");
                let expected = project.git("write-tree").parse().unwrap();
                let differences = snapshot.objects.diff(expected, snapshot.tree).unwrap();
                assert_eq!(snapshot.tree, expected, "{setting} {sparse:?} {round}: {differences:?}\n{status}");
                if round % 2 == 0 {
                    project.commit("Round");
                }
            }
        }
    }
}

/// A tree that is read after one like it takes over that one's entries, and a comparison skips the ends that they share.
#[test]
fn wide_trees_that_are_alike_read_and_compare_as_in_git() {
    for format in ["sha1", "sha256"] {
        let project = Project::with_git_options(&format!("--object-format={format}"));
        let (mut dice, mut script) = (Dice::new(format), String::new());
        for number in 0..100 {
            script += &commit_header("wide", number);
            for _ in 0..if number == 0 { 250 } else { dice.below(3) + 1 } {
                let name = format!("{}{}", dice.below(60), ["", ".b", "0", "-", "a-longer-name"][dice.below(5)]);
                script += &match dice.below(5) {
                    0 => format!("D {name}\n"),
                    1 => put(&format!("{name}/inside"), &number.to_string()),
                    2 => put(&name, "same").replace("100644", "100755"),
                    _ => put(&name, &number.to_string()),
                };
            }
        }
        project.feed("git", "fast-import --quiet", script).passes();
        let repo = Repo::discover(&project.root).unwrap();
        let trees: Vec<_> = project.git("log --format=%T wide").lines().map(|id| id.parse().unwrap()).collect();
        for (at, &id) in trees.iter().enumerate() {
            let tree = repo.objects().tree(id).unwrap();
            assert!(tree.iter().len() > 100 && tree.is_well_formed());
            let line = |(name, item): (&[u8], Item)| {
                let modes = [
                    (ItemKind::File, "100644 blob"),
                    (ItemKind::Executable, "100755 blob"),
                    (ItemKind::Folder, "040000 tree"),
                ];
                let mode = modes.iter().find(|(kind, _)| *kind == item.kind).unwrap().1;
                format!("{mode} {}\t{}", item.id, String::from_utf8_lossy(name))
            };
            assert_eq!(tree.iter().map(line).collect::<Vec<_>>().join("\n"), project.git(&format!("ls-tree {id}")));

            let other = trees[at.saturating_sub(1 + dice.below(3))];
            let known = repo.objects().tree(other).unwrap();
            let unlike: Vec<_> = tree.unlike(&known).map(|(name, _)| String::from_utf8_lossy(name)).collect();
            assert_eq!(unlike.join("\n"), project.git(&format!("diff-tree --name-only --diff-filter=d {other} {id}")));
            let differences = repo.objects().diff(other, id).unwrap();
            let paths: Vec<_> = differences.iter().map(|it| it.path.to_string()).collect();
            assert_eq!(paths.join("\n"), project.git(&format!("diff-tree -r --name-only {other} {id}")));
        }
    }
}
