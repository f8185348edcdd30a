//! Real runners that retry a failed test, and then exit with 0.

use std::{fs, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

/// The project has a test that is steady and one that passes on its third try, which the two names stand for.
fn retried(files: &[(&str, &str)], command: &str, report: &str, [steady, flaky]: [&str; 2]) {
    let project = TempDir::new().unwrap();
    let criteria = json!([
        {"id": "AC-1", "text": "The door locks", "evidence": steady},
        {"id": "AC-2", "text": "The door opens", "evidence": flaky},
    ]);
    let spec = format!("---\nid: SPEC-1\ntitle: Doors\ncriteria: {criteria}\n---\n");
    for (path, text) in files.iter().chain(&[("specs/doors.spec.md", spec.as_str())]) {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let run = Command::new("sh").args(["-c", command]).current_dir(&project).output().unwrap();
    assert!(run.status.success(), "{run:?}");

    for (option, code, status) in [(None, 1, "failing"), (Some("--allow-flaky"), 0, "passing")] {
        let mut trace = Command::new(env!("CARGO_BIN_EXE_countersign"));
        trace.args(["trace", "--strict", "--junit", report, "--format", "json"]).args(option);
        let done = trace.current_dir(&project).output().unwrap();
        let traced: Value = serde_json::from_slice(&done.stdout).unwrap();
        assert_eq!([1, 2].map(|at| &traced["ids"][at]["status"]), ["passing", status], "{traced:#}");
        assert_eq!(["tests", "flaky"].map(|total| &traced["totals"][total]), [2, 1], "{traced:#}");
        assert_eq!(done.status.code(), Some(code), "{traced:#}");
    }
}

#[test]
fn pytest_rerunfailures() {
    let tests =
        "tries = []\ndef test_locks(): pass\ndef test_opens():\n    tries.append(1)\n    assert len(tries) == 3\n";
    let command = "pytest --reruns 2 --junitxml=junit.xml";
    retried(&[("test_door.py", tests)], command, "junit.xml", ["test_locks", "test_opens"]);
}

#[test]
fn gotestsum() {
    let tests = r#"package door

import ("os"; "testing")

func TestLocks(t *testing.T) {}

func TestOpens(t *testing.T) {
    if os.Mkdir("first", 0o700) == nil || os.Mkdir("second", 0o700) == nil { t.Fatal("stuck") }
}
"#;
    let files = [
        ("go.mod", "module example.com/door\n\ngo 1.19\n"),
        ("door_test.go", tests),
        (".countersign/config.toml", "repeated_cases = \"retries\"\n"),
    ];
    let command = "gotestsum --rerun-fails --packages ./... --junitfile junit.xml";
    retried(&files, command, "junit.xml", ["TestLocks", "door.TestOpens"]);
}

/// Debian's Surefire and JUnit, with no download.
#[test]
fn surefire() {
    let tests = "public class DoorTest {
    static int tries;
    @org.junit.Test public void locks() {}
    @org.junit.Test public void opens() { org.junit.Assert.assertEquals(3, ++tries); }
}
";
    let pom = "<project><modelVersion>4.0.0</modelVersion>
<groupId>doors</groupId><artifactId>doors</artifactId><version>1</version>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
</project>";
    let command = "javac -cp /usr/share/java/junit4.jar -d target/test-classes DoorTest.java &&
        version=$(ls /usr/share/maven-repo/org/apache/maven/surefire/surefire-booter | grep '^[0-9]' | sort -V | tail -1) &&
        mvn --offline -Dmaven.repo.local=/usr/share/maven-repo -Dsurefire.rerunFailingTestsCount=2 \
            org.apache.maven.plugins:maven-surefire-plugin:$version:test";
    let report = "target/surefire-reports/TEST-DoorTest.xml";
    retried(&[("DoorTest.java", tests), ("pom.xml", pom)], command, report, ["DoorTest#locks", "DoorTest#opens"]);
}
