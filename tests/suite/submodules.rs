//! A run counts only if every submodule's files are those of the commit that the branch records.

use std::fs;

use crate::support::*;

const DIRTY: &str = "run-invalid";

/// The agreed example, on a base that has the submodule `lib`, which has the submodule `inner`.
fn with_submodules(ignore: &str) -> Project {
    let project = Project::new();
    for (name, child) in [("inner", None), ("lib", Some("inner")), ("shop", Some("lib"))] {
        project.git(&format!("init --quiet --template= ../{name}"));
        let repository = project.at(name);
        if let Some(child) = child {
            repository.git(&format!("-c protocol.file.allow=always submodule --quiet add ../{child}"));
            repository.git(&format!("config --file .gitmodules submodule.{child}.ignore {ignore}"));
        }
        repository.write("code.py", "pass\n");
        repository.git("add --force --all");
        repository.git("commit --quiet --message Add");
    }
    project.git("-c protocol.file.allow=always submodule --quiet update --init --recursive");
    project.draft();
    project.agree(SLUG);
    project
}

#[test]
fn lnd_14_no_setting_hides_an_edited_submodule() {
    for ignore in ["dirty", "untracked", "all"] {
        let project = with_submodules(ignore);
        for folder in ["shop", "shop/lib", "shop/lib/inner"] {
            let settings = ["diff.ignoreSubmodules all", "submodule.lib.ignore all", "status.showUntrackedFiles no"];
            settings.iter().for_each(|setting| drop(project.at(folder).git(&format!("config {setting}"))));
        }
        for submodule in ["shop/lib", "shop/lib/inner"].map(|folder| project.at(folder)) {
            project.run("verify").passes();
            submodule.write("code.py", "edited\n");
            project.run("verify").blocks(DIRTY).says("lib");
            submodule.git("update-index --assume-unchanged code.py");
            project.run("verify").blocks(DIRTY).says("lib");
            submodule.write("code.py", "pass\n");

            submodule.write("stray.py", "pass\n");
            project.run("verify").blocks(DIRTY).says("lib");
            submodule.commit("Another commit than the one recorded");
            project.run("verify").blocks(DIRTY).says("lib");
            submodule.git("reset --quiet --hard HEAD~");
        }
        project.run("verify").passes();
    }
}

#[test]
fn lnd_14_a_submodule_cannot_be_swapped_for_other_files() {
    let project = with_submodules("none");
    project.feed("cp", "-R lib ../decoy", "").passes();
    project.run("verify").passes();
    project.write("lib/code.py", "edited\n");
    project
        .git(&format!("config --file .git/modules/lib/config core.worktree '{}'", project.outside("decoy").display()));
    project.run("verify").blocks(DIRTY).says("lib");

    fs::remove_dir_all(project.root.join("lib")).unwrap();
    fs::create_dir(project.root.join("lib")).unwrap();
    project.run("verify").passes();
    project.write("lib/code.py", "in no commit\n");
    project.run("verify").blocks(DIRTY).says("lib");
}

#[test]
fn a_filter_that_only_a_submodule_defines_gets_no_secret() {
    let project = with_submodules("none");
    for (name, folder) in [("top", "shop"), ("lib", "shop/lib"), ("inner", "shop/lib/inner")] {
        let repository = project.at(folder);
        repository.git(&format!(r#"config "filter.a={name}.clean" 'env >> "$HOME/{name}.seen"; cat'"#));
        repository.write(&repository.git("rev-parse --git-path info/attributes"), format!("code.py filter=a={name}\n"));
        repository.git("update-index --assume-unchanged code.py");
    }
    let mut verify = project.command("verify");
    verify.envs(countersign::names::secrets::ALL.map(|name| (name, "hush")));
    Outcome::from(verify.output().unwrap()).passes();
    for name in ["top", "lib", "inner"] {
        let seen = fs::read_to_string(project.outside(&format!("{name}.seen"))).unwrap();
        assert!(seen.contains("PATH=") && !seen.contains("hush"), "{name}: {seen}");
    }
}
