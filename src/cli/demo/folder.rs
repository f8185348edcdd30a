//! The demo's scratch folder, sealed off from the user's keys, policy and git settings.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use ssh_key::{LineEnding, PrivateKey, private::Ed25519Keypair};
use zeroize::Zeroizing;

use crate::{
    cli::{Exit, output},
    pages::Page,
    workflow::{Error, Result, files},
};

pub struct DemoFolder {
    pub home: PathBuf,
    repo: PathBuf,
    pin: Option<String>,
}

impl DemoFolder {
    pub fn new(folder: &Path) -> Result<Self> {
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(files::invalid(folder, "it is not empty"));
        }
        let home = std::path::absolute(folder).map_err(files::at(folder))?;
        let demo = Self { repo: home.join("shop"), home, pin: None };
        [&demo.repo, &demo.home.join("keys")].iter().try_for_each(fs::create_dir_all).map_err(files::at(folder))?;
        Ok(demo)
    }

    /// The same demo, with its commands run in another of its folders.
    pub fn at(&self, folder: &str) -> Self {
        Self { home: self.home.clone(), repo: self.home.join(folder), pin: self.pin.clone() }
    }

    pub fn say(&self, narration: &str) -> Result<()> {
        output::print(&format!("\n{}", Page::default().heading(narration).to_terminal()))
    }

    pub fn say_how_to_explore(&self, slug: &str) -> Result<()> {
        let quoted = |path: PathBuf| shlex::try_quote(&path.to_string_lossy()).map(String::from).map_err(Error::cannot);
        let mut page = Page::default();
        page.command(format!("cd {}", quoted(self.repo.clone())?));
        page.command(format!("export COUNTERSIGN_POLICY={}", quoted(self.home.join("policy.toml"))?));
        page.command(format!("export COUNTERSIGN_POLICY_SHA256={}", self.pin.as_deref().unwrap_or_default()));
        page.command(format!("countersign report {slug} --format html --out ../report.html"));
        self.say("To explore the result:").and_then(|()| output::print(&page.to_terminal()))
    }

    /// Runs a command, which must end as `expected`, and shows it with its output.
    pub fn show(&self, arguments: &str, expected: Exit) -> Result<()> {
        let Output { stdout, stderr, .. } = self.countersign(arguments, expected)?;
        let said = String::from_utf8_lossy(&[stderr, stdout].concat()).into_owned();
        let indented: String = said.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
        output::print(&(Page::default().command(format!("countersign {arguments}")).to_terminal() + &indented))
    }

    pub fn quietly(&self, arguments: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.countersign(arguments, Exit::Passed)?.stdout).trim().into())
    }

    pub fn json(&self, arguments: &str) -> Result<serde_json::Value> {
        self.quietly(&format!("{arguments} --format json"))?.parse().map_err(Error::cannot)
    }

    pub fn subject(&self, arguments: &str) -> Result<String> {
        let said = self.json(arguments)?;
        said["subject"].as_str().map(String::from).ok_or_else(|| Error::cannot(format!("{arguments} gave no subject")))
    }

    pub fn pin_policy(&mut self) -> Result<()> {
        self.pin = Some(self.quietly("policy pin")?);
        Ok(())
    }

    pub fn make_key(&self, name: &str) -> Result<()> {
        let mut seed = Zeroizing::new([0; 32]);
        getrandom::fill(seed.as_mut()).map_err(Error::cannot)?;
        let (key, path) = (PrivateKey::from(Ed25519Keypair::from_seed(&seed)), self.home.join("keys").join(name));
        key.write_openssh_file(&path, LineEnding::LF).map_err(|error| files::invalid(&path, error))?;
        key.public_key().write_openssh_file(path.with_extension("pub")).map_err(|error| files::invalid(&path, error))
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        files::write(&self.repo.join(path), text.as_bytes())
    }

    pub fn prepend(&self, path: &str, text: &str) -> Result<()> {
        let file = self.repo.join(path);
        self.write(path, &(text.to_owned() + &fs::read_to_string(&file).map_err(files::at(&file))?))
    }

    pub fn commit(&self, message: &str) -> Result<()> {
        self.git("add --all").and_then(|()| self.git(&format!("commit --quiet --message '{message}'")))
    }

    pub fn head(&self) -> Result<String> {
        self.ask_git("rev-parse HEAD")
    }

    pub fn ask_git(&self, arguments: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(OsStr::new("git"), arguments, Exit::Passed)?.stdout).trim().into())
    }

    pub fn git(&self, arguments: &str) -> Result<()> {
        let arguments = format!("-c user.name=Developer -c user.email=dev@example.com {arguments}");
        self.run(OsStr::new("git"), &arguments, Exit::Passed).map(drop)
    }

    fn countersign(&self, arguments: &str, expected: Exit) -> Result<Output> {
        self.run(std::env::current_exe().map_err(Error::cannot)?.as_os_str(), arguments, expected)
    }

    fn run(&self, program: &OsStr, arguments: &str, expected: Exit) -> Result<Output> {
        let mut command = Command::new(program);
        command.args(shlex::Shlex::new(arguments)).current_dir(&self.repo).stdin(Stdio::null());
        crate::platform::seal_environment(&mut command).env("HOME", &self.home);
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("COUNTERSIGN_POLICY", self.home.join("policy.toml"));
        command.envs(self.pin.iter().map(|pin| ("COUNTERSIGN_POLICY_SHA256", pin)));
        // The demo plays CI too, which tests a plan before its approval.
        command.envs((arguments == "verify").then_some(("CI", "true")));
        let name = format!("`{} {arguments}`", program.display());
        let done = command.output().map_err(|error| Error::cannot(format!("cannot run {name}: {error}")))?;
        if done.status.code() != Some(expected as i32) {
            let said = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
            return Err(Error::cannot(format!("{name} ended with {}\n{said}", done.status)));
        }
        Ok(done)
    }
}
