//! `--language`, and the setting of that name.

use std::fs;

use serde_json::Value;

use crate::support::*;

const CONFIG: &str = ".countersign/config.toml";

fn rewrite(project: &Project, path: &str, replacements: &[(&str, &str)]) {
    let text = fs::read_to_string(project.root.join(path)).unwrap();
    project.write(path, replacements.iter().fold(text, |text, (old, new)| text.replace(old, new)));
}

#[test]
fn the_flag_beats_the_setting_and_a_wrong_language_is_named() {
    let project = Project::new();
    let explain = |options: &str| project.run_local(&format!("explain review-missing {options}"));
    explain("").passes().says("has not been reviewed");
    project.write(CONFIG, "\u{feff}language = \"ES\"\r\n");
    explain("").passes().says("El cambio no se ha revisado").says("review-missing");
    explain("--language en").passes().says("has not been reviewed");
    explain("--language fr").exits(2).says("en or es");
    project.write(CONFIG, "language = \"fr\"\n");
    project.commit("Choose");
    project.draft();
    project.run_local("check password-reset").blocks("document-invalid").says("en or es");
}

#[test]
fn json_subjects_and_commands_are_the_same_in_both_languages() {
    let project = Project::drafted();
    project.write("src/test_reset.py", "hidden\u{202E}");
    project.commit("Add something to call out");
    project.agree(SLUG);
    project.run_ci();
    project.review(SLUG, REVIEW).passes();
    let json = |command: &str, language: &str| {
        let mut value: Value =
            serde_json::from_str(&project.run(&format!("{command} --format json --language {language}")).stdout)
                .unwrap();
        for clock in
            ["/provenance/made_at", "/provenance/lead_time_seconds", "/deliveries/0/lead_time", "/lead_time", "/at"]
        {
            value.pointer_mut(clock).map(Value::take);
        }
        value
    };
    let subjects = ["spec", "plan", "acceptance"].map(|phase| format!("approval-subject {SLUG} {phase}"));
    let of_delivery = ["report", "check", "proposal"].map(|command| format!("{command} {SLUG}"));
    let others = ["status", "explain", "inbox --key ../qa", "merge-check --base main"].map(String::from);
    for command in subjects.iter().chain(&of_delivery).chain(&others) {
        assert_eq!(json(command, "es"), json(command, "en"), "{command}");
    }
    let report = |language: &str| project.run(&format!("report {SLUG} --language {language}")).passes().stdout;
    let (english, spanish) = (report("en"), report("es"));
    assert!(spanish.contains("caracteres ocultos") && english.contains("hidden characters"));
    assert_eq!(spanish.lines().last(), english.lines().last());
}

#[test]
fn what_people_read_is_in_spanish_and_their_own_text_is_not() {
    let project = Project::drafted();
    let spanish = |command: &str| project.run(&format!("{command} --language es"));
    spanish("status").passes().says("en espera: la fase de especificación no está aprobada");
    spanish("inbox --key ../product").passes().says("Pendientes para product@example.com").says("especificación:");
    spanish("proposal password-reset").passes().says("Propuesta: Password reset").says("Escenarios");
    spanish("check password-reset").exits(1).says("error[approval-missing]").says("esto no se puede fusionar");
    project.take_through(SLUG);
    spanish("merge-check --base main").passes().says("verificado:").says("aceptación").says("hecho");
    for format in ["text", "markdown", "html"] {
        let report = spanish(&format!("report {SLUG} --format {format}")).passes();
        for english in ["Provenance", "Signers", "Criteria", "passing", "done", "acceptance", "minor"] {
            assert!(!report.stdout.contains(english), "{english} is in the {format}:\n{}", report.stdout);
        }
        report.says("Firmantes").says("riesgo normal").says("could be a named constant");
    }
    spanish("report password-reset --format html").passes().says("<html lang=\"es\">");
}

#[cfg(unix)]
#[test]
fn a_finding_is_spanish_down_to_its_details_and_what_it_quotes() {
    let project = Project::accepted();
    let english = regex::Regex::new(r"\b(the|is|it|its|and|not|of|to|line|changed|unknown|expected)\b").unwrap();
    let blocks = |code: &str, texts: &[&str]| {
        let check = |options: &str| project.run(&format!("check {SLUG} {options}"));
        check("").blocks(code);
        let spanish = texts.iter().fold(check("--language es").exits(1), |output, text| output.says(text)).stdout;
        let lines = spanish.lines().filter(|line| !line.contains("countersign "));
        let left: Vec<_> = lines.filter(|line| english.is_match(&line.replace(code, ""))).collect();
        assert_eq!(left, [""; 0]);
    };

    project.run(&format!("check {SLUG} --language es")).passes();

    (1..=7).for_each(|number| project.write(&format!("src/more{number}.py"), ""));
    project.commit("Add more");
    blocks("approval-stale", &["src/more5.py y 2 más cambiaron desde que", "no cuenta: ", "Deshaga eso"]);

    rewrite(&project, SPEC_PATH, &[("risk: normal", "risk: low")]);
    project.commit("Lower the risk");
    blocks("approval-stale", &["el archivo .countersign/", "cambió desde que", "(producto) que firme."]);

    rewrite(&project, SPEC_PATH, &[("risk: low", "risk: huge")]);
    project.commit("Mistype the risk");
    blocks("document-invalid", &["línea ", "\"huge\" no es un riesgo", "Corrija el documento."]);
}

#[test]
#[cfg(unix)]
fn approve_asks_in_spanish_and_takes_a_spanish_yes() {
    let project = Project::drafted();
    let answer = |answer: &str| {
        let mut command = project.command("approve password-reset spec --key ../product --language es");
        command.stdin(std::process::Stdio::inherit()).env("PAGER", "cat").env("NO_COLOR", "1");
        let mut session = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
        assert!(session.exp_string("[s/N] ").unwrap().contains("Usted confirma"));
        session.send_line(answer).unwrap();
        session.exp_eof().unwrap();
    };
    answer("no");
    project.merge_check().blocks("approval-missing").says("the spec is not approved");
    answer("Sí");
    project.merge_check().blocks("approval-missing").says("the plan is not approved");
}

#[test]
fn the_spanish_templates_block_until_filled_in_and_then_pass_the_whole_chain() {
    let project = Project::new();
    project.run_local("init --language es").passes().says("escrito");
    project.commit("Adopt");
    project.git("switch --quiet --create feature");
    let options = "--capability auth --scope 'src/**' --scope '.countersign/contract.md' \
                   --scope '.countersign/decisions/**' --verify 'sh tests/run.sh' --report build/junit.xml";
    project.run_local(&format!("new {SLUG} --title Enlace {options} --format json")).passes();
    let decided = project.run_local("decision --title Capas --format json").passes().json();
    project.write("src/reset.py", "def reset():\n    return 410\n");
    let steps = [
        (SPEC_PATH, "## Intención\n", "## INTENCIO\u{301}N\n\nCada persona recibe 1 enlace.\n"),
        (LIVING_PATH, "TBD", "enviar 1 enlace"),
        (PLAN_PATH, ": TBD", ": tests.test_reset.test_link_is_sent"),
        (decided["files"][0].as_str().unwrap(), "TBD: qué", "Dos capas: qué"),
    ];
    for (path, old, new) in steps {
        project.commit("Write");
        let findings = project.run("check password-reset --format json").exits(1).json()["findings"].clone();
        let is_about_it = |it: &Value| it["message"].as_str().unwrap().contains(path) || it["about"] == path;
        assert!(findings.as_array().unwrap().iter().any(is_about_it), "{path}: {findings}");
        rewrite(&project, path, &[(old, new)]);
    }
    project.commit("Fill in");
    project.agree(SLUG);
    project.approve(SLUG, "decision:DEC-001", "architect").passes();
    project.run_ci();
    project.run("review password-reset --template ../review.md").passes().says("## Hallazgos");
    project.run("review password-reset --record ../review.md").exits(2);
    let filled = [("reviewer: TBD", "reviewer: Ana"), (": TBD", ": PASS. src/reset.py:2")];
    rewrite(&project, "../review.md", &filled);
    let clean = fs::read_to_string(project.outside("review.md")).unwrap();
    project.review(SLUG, &format!("{clean}\n- F1 [major]: Falta un caso.\n")).passes();
    project.merge_check().blocks("finding-open");
    project.review(SLUG, &clean).passes();
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes().says("verificado");
    assert_eq!(project.run("report password-reset --format json").passes().json()["review"]["notes"], "");
}
