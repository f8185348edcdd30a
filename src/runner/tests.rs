use std::{
    fs,
    io::{self, Write},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

#[cfg(unix)]
use rustix::process::{Pid, test_kill_process};
use tempfile::tempdir;

use super::{End, Finished, Job, RunnerError, find_reports, log::Log, scrub};
use crate::names::Globs;

const AMPLE: Duration = Duration::from_secs(600);

fn run(command: &str, time_limit: Duration, interrupted: &AtomicBool, live: &mut (dyn Write + Send)) -> Finished {
    let dir = tempdir().unwrap();
    let environment = [("PATH".into(), "/usr/bin:/bin".into()), ("GIVEN".into(), "yes".into())];
    Job { dir: dir.path(), environment: &environment, time_limit, interrupted }.run(command, live).unwrap()
}

fn run_quietly(command: &str) -> Finished {
    run(command, AMPLE, &AtomicBool::new(false), &mut io::sink())
}

/// The process whose id the command printed.
#[cfg(unix)]
fn printed_process(finished: &Finished) -> Pid {
    Pid::from_raw(str::from_utf8(&finished.log).unwrap().trim().parse().unwrap()).unwrap()
}

/// In a container, nothing may collect an orphan that has ended.
#[cfg(unix)]
fn is_running(process: Pid) -> bool {
    let state = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_nonzero())).unwrap_or_default();
    test_kill_process(process).is_ok() && !state.contains(") Z ")
}

/// A signal takes a moment to arrive.
#[cfg(unix)]
fn ends(process: Pid) -> bool {
    (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        !is_running(process)
    })
}

/// A terminal that has gone away, and raises a flag when written to.
struct Closed<'a>(&'a AtomicBool);

impl Write for Closed<'_> {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        self.0.store(true, Ordering::SeqCst);
        Err(io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_command_gets_only_the_given_environment_and_its_output_is_merged() {
    let mut live = Vec::new();
    let command = "cat; echo $GIVEN ${CARGO-unset}; echo error >&2; echo last; exit 7";
    let finished = run(command, AMPLE, &AtomicBool::new(false), &mut live);
    assert_eq!(finished.end, End::Exited(7));
    assert_eq!(finished.log, b"yes unset\nerror\nlast\n");
    assert_eq!(live, finished.log);
}

#[test]
#[cfg(unix)]
fn a_signal_is_told_from_an_exit_code() {
    assert_eq!(run_quietly("kill -9 $$").end, End::Signalled(9));
}

#[test]
fn a_script_and_its_parameters_reach_the_shell_as_they_are() {
    let (dir, words) = (tempdir().unwrap(), ["*", "it's", "a \"b\"", r"c:\d\\e\", "", "{f,g}", "$HOME", "año"]);
    fs::write(dir.path().join("matches-a-wildcard"), "").unwrap();
    let job = Job { dir: dir.path(), environment: &[], time_limit: AMPLE, interrupted: &AtomicBool::new(false) };
    let finished = job.run_with(r#"printf '%s\n' '\\' "$@""#, &words.map(Into::into), &mut io::sink()).unwrap();
    assert_eq!(String::from_utf8(finished.log).unwrap(), format!("\\\\\n{}\n", words.join("\n")));
}

/// The output ends only when the last process that holds it does, and this one never would by itself.
#[test]
#[cfg(windows)]
fn the_job_ends_with_its_first_process_or_an_interruption() {
    assert_eq!(run_quietly("sleep infinity &").end, End::Exited(0));
    let interrupted = AtomicBool::new(false);
    assert_eq!(
        run("sleep infinity & echo; wait", AMPLE, &interrupted, &mut Closed(&interrupted)).end,
        End::Interrupted
    );
}

#[test]
fn a_closed_terminal_changes_nothing() {
    let finished =
        run("head -c 300000 /dev/zero", AMPLE, &AtomicBool::new(false), &mut Closed(&AtomicBool::new(false)));
    assert_eq!((finished.end, finished.log.len()), (End::Exited(0), 300_000));
}

#[test]
fn the_time_limit_ends_a_command() {
    assert_eq!(run("exec sleep 600", Duration::ZERO, &AtomicBool::new(false), &mut io::sink()).end, End::TimedOut);
}

#[test]
#[cfg(unix)]
fn an_interruption_ends_even_a_group_that_ignores_sigterm() {
    let interrupted = AtomicBool::new(false);
    let finished = run("trap '' TERM; sleep 600 & echo $!; wait", AMPLE, &interrupted, &mut Closed(&interrupted));
    assert_eq!(finished.end, End::Interrupted);
    assert!(ends(printed_process(&finished)));
}

#[test]
#[cfg(unix)]
fn a_normal_exit_ends_what_the_command_left_running() {
    let finished = run_quietly("sleep 600 & echo $!");
    assert_eq!(finished.end, End::Exited(0));
    assert!(ends(printed_process(&finished)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_that_left_the_group_cannot_hold_up_the_result() {
    let finished = run_quietly("mkfifo left; setsid sh -c 'echo $$ >left; exec sleep 600' & cat left");
    let escaped = printed_process(&finished);
    assert!(is_running(escaped));
    rustix::process::kill_process(escaped, rustix::process::Signal::KILL).unwrap();
    assert_eq!(finished.end, End::Exited(0));
}

#[test]
fn a_long_log_keeps_its_head_and_tail() {
    let log = |text: &str| {
        let mut log = Log::new(8);
        text.as_bytes().chunks(3).for_each(|chunk| log.push(chunk));
        String::from_utf8(log.into_bytes()).unwrap()
    };
    assert_eq!(log("headtail"), "headtail");
    assert_eq!(log("head middle tail"), "head\n[countersign: 8 bytes of output left out]\ntail");
}

fn survives(name: &str, value: &str, is_kept: bool) -> bool {
    let keep = Vec::from_iter(is_kept.then(|| name.to_owned()));
    let scrubbed = scrub([(name.into(), value.into())], &keep);
    assert_eq!(scrubbed.removed == [name], scrubbed.kept.is_empty());
    scrubbed.removed.is_empty()
}

#[test]
fn keeping_a_variable_overrides_only_the_guess_from_its_name() {
    let ordinary = "PATH HOME PWD CI CARGO_HOME SSL_CERT_FILE TOKENIZERS_PARALLELISM https_proxy GITHUB_SHA \
        GIT_AUTHOR_NAME GIT_CONFIG_GLOBAL KEYBOARD MONKEY";
    for name in ordinary.split(' ') {
        assert!(survives(name, "value", false), "{name}");
    }
    for name in ["NPM_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "api_key2", "MYSQL_PWD", "npm_config__auth"] {
        assert!(!survives(name, "value", false) && survives(name, "value", true), "{name}");
    }
    let forbidden = "SSH_AUTH_SOCK GIT_ASKPASS COUNTERSIGN_POLICY GH_TOKEN ACTIONS_RUNTIME_URL CI_JOB_JWT_V2 \
        CI_REPOSITORY_URL GIT_CONFIG_VALUE_0 GITHUB_ENV";
    for name in forbidden.split(' ') {
        assert!(!survives(name, "value", true), "{name}");
    }
    for value in ["-----BEGIN OPENSSH PRIVATE KEY-----\n", "Bearer eyJhIjoxfQ.eyJiIjoyfQ.c2ln"] {
        assert!(!survives("HARMLESS", value, true), "{value}");
    }
}

#[test]
fn a_copy_of_a_ci_token_is_removed_too() {
    let copy = || ("MIRROR".into(), "https://ci:abcdefghijklmnopqrstuvwxyz@example.com".into());
    assert_eq!(scrub([copy()], &[]).kept, [copy()]);
    let token = ("CI_JOB_TOKEN".into(), "abcdefghijklmnopqrstuvwxyz".into());
    assert_eq!(scrub([copy(), token], &[]).removed, ["CI_JOB_TOKEN", "MIRROR"]);
}

fn create(root: &Path, files: &[&str]) {
    for file in files.iter().map(|file| root.join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
}

fn find(root: &Path, patterns: &[&str]) -> Result<Vec<String>, RunnerError> {
    let found = find_reports(root, &Globs::new(patterns.iter().copied()).unwrap())?;
    Ok(found.iter().map(|(path, _)| path.to_string()).collect())
}

#[test]
fn reports_are_found_once_and_in_order() {
    let dir = tempdir().unwrap();
    create(dir.path(), &["out/b.xml", "out/a.xml", "out/deep/c.xml", "note", ".git/d.xml", "sub/.git/e.xml"]);
    crate::platform::symlink(Path::new("."), &dir.path().join("out/loop")).unwrap();
    let find = |patterns: &[&str]| find(dir.path(), patterns).unwrap();
    assert_eq!(find(&["./out/b.xml", "out/*.xml", "absent/*.xml", "note/*.xml"]), ["out/a.xml", "out/b.xml"]);
    assert_eq!(find(&["**/*.xml", ".git/d.xml"]), ["out/a.xml", "out/b.xml", "out/deep/c.xml"]);
    assert_eq!(find(&["out/deep/"]), ["out/deep/c.xml"]);
}

#[test]
#[cfg(unix)]
fn a_report_must_be_a_plain_file_inside_the_project() {
    let dir = tempdir().unwrap();
    create(dir.path(), &["real/a.xml"]);
    std::os::unix::fs::symlink("real", dir.path().join("linked")).unwrap();
    std::os::unix::fs::symlink("absent", dir.path().join("b.xml")).unwrap();
    let find = |pattern| find(dir.path(), &[pattern]);
    assert_eq!(find("real/a.xml").unwrap(), ["real/a.xml"]);
    for pattern in ["linked/a.xml", "*/a.xml", "linked/**/*.xml"] {
        assert!(matches!(find(pattern), Err(RunnerError::BehindLink { .. })), "{pattern}");
    }
    assert!(matches!(find("*.xml"), Err(RunnerError::Link(_))));
    assert!(matches!(find("real"), Err(RunnerError::NotAFile(_))));
}
