//! A Gitea of the test's own, which stops when it is dropped.

use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, Project};

const PASSWORD: &str = "only-for-this-test";
/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;
const SETTINGS: &str = "\
[database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
[security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2$1000$16\n\
[picture]\nDISABLE_GRAVATAR = true\n\
[cron.update_checker]\nENABLED = false\n\
[mirror]\nENABLED = false\n\
[repository]\nDISABLE_MIGRATIONS = true\n\
[webhook]\nALLOWED_HOST_LIST = loopback\n\
[log]\nLEVEL = Warn\n";

pub struct Gitea {
    /// Such as `http://127.0.0.1:3000`.
    pub url: String,
    /// The site's administrator, who owns the organisation `example`.
    pub admin: User,
    process: Child,
    folder: TempDir,
}

#[derive(Clone)]
pub struct User {
    pub name: String,
    /// It has every scope.
    pub token: String,
    url: String,
}

/// A repository of the organisation `example`.
pub struct Repository {
    /// Such as `example/shop`.
    pub project: String,
    /// Its path in the API.
    pub home: String,
    /// The bare repository on the server's disk.
    pub folder: PathBuf,
    admin: User,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: Value,
}

impl Gitea {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (url, path) = (format!("http://127.0.0.1:{port}"), folder.path());
        let server = format!(
            "HTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\nOFFLINE_MODE = true\nDISABLE_SSH = true\n\
             LFS_START_SERVER = true"
        );
        fs::write(path.join("app.ini"), format!("WORK_PATH = {}\n[server]\n{server}\n{SETTINGS}", path.display()))
            .unwrap();
        if rustix::process::geteuid().is_root() {
            [path, &path.join("app.ini")].iter().for_each(|it| chown(it, Some(NOBODY), Some(NOBODY)).unwrap());
        }
        let gitea = |arguments: &str| {
            let mut command = as_owner(path, "gitea");
            command.arg("--config").arg(path.join("app.ini")).args(arguments.split(' '));
            command
        };
        let create =
            format!("admin user create --admin --username boss --password {PASSWORD} --email boss@example.com");
        for arguments in ["migrate", &create] {
            Outcome::from(gitea(arguments).output().expect("gitea should be on PATH")).passes();
        }
        let log = fs::File::create(path.join("web.log")).unwrap();
        let process = gitea("web").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let admin = User { name: "boss".into(), token: String::new(), url: url.clone() };
        let mut gitea = Self { url, admin, process, folder };
        eventually("Gitea answers", || {
            (gitea.admin.curl(&[], "GET", "/version", Value::Null).status == 200).then_some(())
        });
        gitea.admin = gitea.log_in("boss");
        gitea.admin.call("POST", "/orgs", json!({ "username": "example" })).ok();
        gitea
    }

    pub fn user(&self, name: &str) -> User {
        let email = format!("{name}@example.com");
        let user = json!({ "username": name, "email": email, "password": PASSWORD, "must_change_password": false });
        self.admin.call("POST", "/admin/users", user).ok();
        self.log_in(name)
    }

    fn log_in(&self, name: &str) -> User {
        let (login, wanted) = (format!("{name}:{PASSWORD}"), json!({ "name": "test", "scopes": ["all"] }));
        let made = self.admin.curl(&["--user", &login], "POST", &format!("/users/{name}/tokens"), wanted).ok();
        User { name: name.into(), token: made["sha1"].as_str().unwrap().into(), url: self.url.clone() }
    }

    /// An empty, private repository.
    pub fn repository(&self, name: &str) -> Repository {
        self.admin
            .call("POST", "/orgs/example/repos", json!({ "name": name, "private": true, "default_branch": "main" }))
            .ok();
        let project = format!("example/{name}");
        let folder = self.folder.path().join(format!("data/gitea-repositories/{project}.git"));
        Repository { home: format!("/repos/{project}"), project, folder, admin: self.admin.clone() }
    }

    /// A command as the account that runs Gitea, in its folder.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        as_owner(self.folder.path(), program)
    }

    /// Writes an executable file that Gitea's account owns. A relative path is within Gitea's folder.
    pub fn install(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let (path, owner) = (self.folder.path().join(path), self.folder.path().metadata().unwrap());
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
        path
    }

    /// A copy of the program under test, where Gitea's account can run it.
    pub fn countersign(&self) -> PathBuf {
        let copy = self.folder.path().join("countersign");
        Outcome::from(Command::new("cp").arg(env!("CARGO_BIN_EXE_countersign")).arg(&copy).output().unwrap()).passes();
        copy
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
        if thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.folder.path().join("web.log")).unwrap_or_default());
        }
    }
}

impl User {
    /// `path` is below `/api/v1`. A null body is not sent.
    pub fn call(&self, method: &str, path: &str, body: Value) -> Answer {
        self.curl(&["--header", &format!("Authorization: token {}", self.token)], method, path, body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null).ok()
    }

    fn curl(&self, options: &[&str], method: &str, path: &str, body: Value) -> Answer {
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--silent", "--noproxy", "*", "--max-time", "120", "--write-out", "\n%{http_code}"]);
        curl.args(options).args(["--request", method, &format!("{}/api/v1{path}", self.url)]);
        if !body.is_null() {
            curl.args(["--header", "Content-Type: application/json", "--data-raw", &body.to_string()]);
        }
        let output = String::from_utf8(curl.output().unwrap().stdout).unwrap();
        let (body, status) = output.rsplit_once('\n').unwrap();
        Answer { status: status.parse().unwrap(), body: serde_json::from_str(body).unwrap_or_else(|_| body.into()) }
    }
}

impl Repository {
    pub fn add_writer(&self, user: &User) {
        self.admin
            .call("PUT", &format!("{}/collaborators/{}", self.home, user.name), json!({ "permission": "write" }))
            .ok();
    }

    /// Its address for git, with the user's token in it.
    pub fn remote(&self, user: &User) -> String {
        format!("{}/{}.git", user.url.replace("://", &format!("://{}:{}@", user.name, user.token)), self.project)
    }

    /// Makes this the project's `origin`, as `user`, and pushes `main`.
    pub fn become_origin(&self, project: &Project, user: &User) {
        project.git(&format!("remote add origin {}", self.remote(user)));
        project.git("push --quiet origin main");
        project.git("remote set-head origin main");
    }

    /// Opens a pull request, and gives its number. `head` may be `OWNER:BRANCH`, for a fork.
    pub fn open(&self, user: &User, head: &str, base: &str) -> u64 {
        let (path, request) = (format!("{}/pulls", self.home), json!({ "title": head, "head": head, "base": base }));
        // Gitea learns of a pushed branch a moment later.
        let opened = eventually("the branch is known", || {
            Some(user.call("POST", &path, request.clone())).filter(|it| it.status != 404)
        });
        opened.ok()["number"].as_u64().unwrap()
    }

    /// `style` is `merge`, `rebase`, `rebase-merge`, `squash` or `fast-forward-only`.
    pub fn merge(&self, user: &User, number: u64, style: &str) -> Answer {
        eventually("Gitea has tried the merge", || {
            let answer = user.call("POST", &format!("{}/pulls/{number}/merge", self.home), json!({ "Do": style }));
            Some(answer).filter(|it| !it.body.to_string().contains("try again later"))
        })
    }

    /// The latest status of that name on a commit, or null.
    pub fn status(&self, commit: &str, context: &str) -> Value {
        let combined = self.admin.get(&format!("{}/commits/{commit}/status", self.home));
        combined["statuses"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|it| it["context"] == context)
            .cloned()
            .unwrap_or_default()
    }
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{self:?}");
        self.body
    }

    #[track_caller]
    pub fn refused(self, status: u16, text: &str) {
        assert!(self.status == status && self.body.to_string().contains(text), "{self:?}");
    }
}

/// Asks until there is an answer. The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut answer: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(answer) = answer() {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

fn as_owner(folder: &Path, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let (mut command, owner) = (Command::new(program), folder.metadata().unwrap());
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", folder)
        .env("GITEA_WORK_DIR", folder);
    command.current_dir(folder).stdin(Stdio::null());
    if rustix::process::geteuid().is_root() {
        command.uid(owner.uid()).gid(owner.gid());
    }
    command
}
