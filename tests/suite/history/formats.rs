//! One audit, in each format.

use super::*;

#[test]
fn what_authors_wrote_stays_text_in_every_format() {
    let project = started();
    project.land("work", "main", &[("src/work", "1")]);
    project.write("src/pushed", "1");
    project.commit("=1+1;@SUM(A1) <img src=x> [a](b) \u{202e}");
    let audit = |format: &str| project.run(&format!("history --from start --format {format}")).exits(1).stdout;

    for format in ["text", "json", "markdown", "html", "csv"] {
        let printed = audit(format);
        assert!(printed.contains("qa@example.com") || printed.contains("qa\\@example.com"), "{printed}");
        assert!(printed.contains("SHOP-work") && !printed.contains('\u{202e}'), "{printed}");
        project.run(&format!("history --from start --format {format} --out ../audit")).exits(1);
        assert_eq!(std::fs::read_to_string(project.outside("audit")).unwrap(), printed);
    }
    assert!(!audit("html").contains("<img"));
    assert!(audit("markdown").contains("\\<img src=x\\> \\[a\\](b)"));

    let table = audit("csv");
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect();
    let cells = |row: usize, columns: [&str; 3]| columns.map(|column| rows[row][column].as_str());
    assert_eq!(
        cells(0, ["outcome", "acceptance", "time_source"]),
        ["verified", "qa@example.com", "claimed by the commit"]
    );
    let summary = "'=1+1;'@SUM(A1) <img src=x> [a](b) <U+202E>";
    assert_eq!(cells(1, ["outcome", "step", "summary"]), ["blocked", "direct-push", summary]);
    project.run("merge-check --base start --format csv").cannot_judge("CSV");
}

#[test]
#[cfg(unix)]
fn a_long_range_shows_progress_only_at_a_terminal() {
    let project = started();
    let commits = "commit refs/heads/long\ncommitter Dev <dev@example.com> 1 +0000\ndata 0\n".repeat(300);
    std::fs::write(project.outside("stream"), commits).unwrap();
    let stream = std::fs::File::open(project.outside("stream")).unwrap();
    assert!(project.program("git", "fast-import --quiet").stdin(stream).status().unwrap().success());

    let arguments = "history --from long~299 --to long --out ../audit";
    assert_eq!(project.run(arguments).passes().all(), "");
    let mut command = project.command(arguments);
    command.env("TERM", "xterm");
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    terminal.exp_string("Judging steps").unwrap();
}
