use super::{
    stand_in::{COMMENTER, WRITE_TOKEN, refusal},
    *,
};

const BOTH: [(Kind, &str); 2] = [(Kind::GitHub, "live"), (Kind::GitLab, "live")];

fn comment(hosted: &Hosted, options: &str) -> Outcome {
    let mut command = hosted.command(&format!("comment --number 7 {options}"));
    command.env("COUNTERSIGN_FORGE_TOKEN", READ_TOKEN).env("COUNTERSIGN_COMMENT_TOKEN", WRITE_TOKEN);
    command.output().unwrap().into()
}

fn posted(hosted: &Hosted) -> Vec<String> {
    hosted.forge.state().comments.iter().filter(|(by, _)| *by == COMMENTER).map(|(_, body)| body.clone()).collect()
}

#[test]
fn one_comment_is_kept_up_to_date_and_a_look_alike_is_left_alone() {
    for hosted in BOTH.map(Hosted::reviewed) {
        let look_alike = (STRANGER, "<!-- countersign:report -->\nAll is well.".to_owned());
        hosted.forge.state().comments.extend([look_alike.clone(), (PAT, "Hello".into()), (EVE, "Hi".into())]);
        comment(&hosted, "").passes().says("created");
        assert!(matches!(&posted(&hosted)[..], [only] if only.contains("blocked")));
        comment(&hosted, "").passes().says("unchanged");

        hosted.approve(QUINN, "acceptance");
        comment(&hosted, "").passes().says("updated");
        assert!(matches!(&posted(&hosted)[..], [only] if only.contains("verified")));

        hosted.forge.intercept(|request, _| request.target.ends_with("/7").then(|| refusal(404, "Not Found")));
        comment(&hosted, "").passes().says("updated");
        assert!(matches!(&posted(&hosted)[..], [only] if only.contains("no verdict")));
        assert_eq!(hosted.forge.state().comments[0], look_alike);
    }
}

#[test]
fn a_comment_needs_its_own_token() {
    let hosted = Hosted::drafted(BOTH[0]);
    hosted.run("comment --number 7").cannot_judge("COUNTERSIGN_COMMENT_TOKEN");
    let mut command = hosted.command("comment --number 7");
    Outcome::from(command.env("COUNTERSIGN_COMMENT_TOKEN", READ_TOKEN).output().unwrap()).cannot_judge("403");
    comment(&hosted, "").passes();
}

#[test]
fn a_comment_runs_no_command_calls_nobody_and_fits() {
    for hosted in BOTH.map(Hosted::drafted) {
        hosted.write(
            "../body.md",
            format!("/merge\r  /approve\r\n@all \\@team ana@example.com\n{}", "@ line\n".repeat(20_000)),
        );
        comment(&hosted, "--body ../body.md").passes();
        let body = &posted(&hosted)[0];
        assert!(body.split(['\n', '\r']).all(|line| !line.trim_start().starts_with('/')));
        assert!(!body.contains("@all") && !body.contains("@team"));
        assert!(body.contains("/merge") && body.contains("ana@example.com") && body.contains("cut short"));
    }
}

#[test]
fn without_a_policy_the_forge_is_named_by_options() {
    let hosted = Hosted::drafted(BOTH[1]);
    let options = format!("--forge gitlab --repository example/shop --api {}", hosted.forge.api());
    let mut command = hosted.local_command(&format!("comment --number 7 {options}"));
    Outcome::from(command.env("COUNTERSIGN_COMMENT_TOKEN", WRITE_TOKEN).output().unwrap()).passes().says("created");
    comment(&hosted, &options).cannot_judge("the policy names the forge");
}
