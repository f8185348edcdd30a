//! GitHub and GitLab in miniature, with the paths, headers and fields that their vendors publish.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::server::{Request, Response, Server};

pub const REPOSITORY_ID: u64 = 4242;
pub const NUMBER: u64 = 7;
pub const AUTHOR: u64 = 100;
pub const READ_TOKEN: &str = "read-secret-token";
pub const WRITE_TOKEN: &str = "write-secret-token";
pub const COMMENTER: u64 = 900;
/// Far fewer than the client asks for, so every list has several pages and all of them are short.
const PAGE: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    GitHub,
    GitLab,
}

/// A review, or a note and what its writer did beside it.
#[derive(Debug, Clone)]
pub struct Post {
    pub account: u64,
    pub body: String,
    /// As GitHub names it. GitLab's approvals and system notes follow from it.
    pub state: &'static str,
    pub is_edited: bool,
}

type Interceptor = Box<dyn FnMut(&Request, &mut State) -> Option<Response> + Send>;

#[derive(Default)]
pub struct State {
    pub head: String,
    pub author: u64,
    pub target_id: u64,
    pub is_closed: bool,
    pub merged_as: Option<String>,
    /// How many more times GitLab says that it is still checking the request.
    pub checking: u32,
    /// Someone has put an emoji on every note.
    pub has_reactions: bool,
    pub posts: Vec<Post>,
    pub bots: Vec<u64>,
    pub inactive: Vec<u64>,
    /// Each with its writer.
    pub comments: Vec<(u64, String)>,
    /// May answer in the forge's place.
    pub intercept: Option<Interceptor>,
}

pub struct StandIn {
    pub kind: Kind,
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    pub fn start(kind: Kind) -> Self {
        let state = Arc::new(Mutex::new(State::open()));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request| {
            let state = &mut *shared.lock().unwrap();
            let mut intercept = state.intercept.take();
            let instead = intercept.as_mut().and_then(|intercept| intercept(request, state));
            state.intercept = intercept;
            instead.unwrap_or_else(|| state.answer(kind, request))
        });
        Self { kind, server, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn api(&self) -> String {
        format!("{}/api/{}", self.server.url(), if self.kind == Kind::GitHub { "v3" } else { "v4" })
    }

    pub fn intercept(&self, intercept: impl FnMut(&Request, &mut State) -> Option<Response> + Send + 'static) {
        self.state().intercept = Some(Box::new(intercept));
    }
}

impl State {
    pub fn open() -> Self {
        Self { author: AUTHOR, target_id: REPOSITORY_ID, ..Self::default() }
    }

    pub fn post(&mut self, account: u64, state: &'static str, body: &str) {
        self.posts.push(Post { account, body: body.into(), state, is_edited: false });
    }

    fn answer(&mut self, kind: Kind, request: &Request) -> Response {
        let token = match kind {
            Kind::GitHub => request.headers.get("authorization").and_then(|value| value.strip_prefix("Bearer ")),
            Kind::GitLab => request.headers.get("private-token").map(String::as_str),
        };
        let path = request.target.split('?').next().unwrap();
        let writes = request.method != "GET" && path != "/api/graphql";
        match token {
            Some(WRITE_TOKEN) => {}
            Some(READ_TOKEN) if !writes => {}
            Some(READ_TOKEN) => return refusal(403, "Resource not accessible by integration"),
            _ => return refusal(401, "Bad credentials"),
        }
        // GitHub's links name a repository by its id.
        let path = path.replace(&format!("/repositories/{REPOSITORY_ID}"), "/repos/example/shop");
        let steps: Vec<&str> = path.split('/').skip(2).collect();
        let answer = match steps.as_slice() {
            ["graphql"] => Some(self.graphql(&serde_json::from_str(&request.body).unwrap())),
            ["v3", rest @ ..] => self.github(rest, request),
            ["v4", rest @ ..] => self.gitlab(rest, request),
            _ => None,
        };
        answer.unwrap_or_else(|| refusal(404, "Not Found"))
    }

    fn github(&mut self, steps: &[&str], request: &Request) -> Option<Response> {
        let list = |items: Vec<Value>| {
            let (items, next) = page(request, items);
            let path = request.target.split('?').next().unwrap();
            let path = path.replace("/repos/example/shop", &format!("/repositories/{REPOSITORY_ID}"));
            let link = |page| format!("<http://{}{path}?per_page=100&page={page}>", request.headers["host"]);
            let next = next.map(|page| format!("{}; rel=\"next\", ", link(page))).unwrap_or_default();
            Response::new(200, items).header("Link", format!("{next}{}; rel=\"first\"", link(1)))
        };
        Some(match steps.strip_prefix(&["repos", "example", "shop"]).unwrap_or(steps) {
            ["pulls", "7"] => Response::new(200, self.pull()),
            ["pulls", "7", "reviews"] => list(self.posts.iter().zip(1..).map(|(it, id)| self.review(it, id)).collect()),
            ["commits", commit, "pulls"] => list(self.holds(commit).then(|| self.pull()).into_iter().collect()),
            ["user", id] => {
                Response::new(200, self.github_user(id.parse().ok().filter(|id| !self.inactive.contains(id))?))
            }
            ["issues", "7", "comments"] if request.method == "GET" => {
                let comment = |((by, body), id): (&(u64, String), u64)| json!({"id": id, "body": body, "user": self.github_user(*by)});
                list(self.comments.iter().zip(0..).map(comment).collect())
            }
            ["issues", "7", "comments"] if request.method == "POST" => self.write_comment(None, request),
            ["issues", "comments", id] if request.method == "PATCH" => self.write_comment(id.parse().ok(), request),
            _ => return None,
        })
    }

    fn pull(&self) -> Value {
        let is_open = !self.is_closed && self.merged_as.is_none();
        json!({
            "number": NUMBER, "state": if is_open { "open" } else { "closed" }, "draft": false, "mergeable": null,
            "merged": self.merged_as.is_some(), "merge_commit_sha": self.merged_as, "user": self.github_user(self.author),
            "head": {"sha": self.head, "ref": "feature", "repo": null},
            "base": {"sha": "0".repeat(40), "ref": "main", "repo": {"id": self.target_id, "full_name": "example/shop"}},
        })
    }

    fn review(&self, post: &Post, id: u64) -> Value {
        let mut review = json!({
            "id": id + (1 << 40), "node_id": format!("PRR_{id}"), "user": self.github_user(post.account), "body": post.body,
            "state": post.state, "commit_id": self.head, "author_association": "MEMBER",
        });
        if post.state != "PENDING" {
            review["submitted_at"] = json!(format!("2026-03-01T10:{id:02}:00Z"));
        }
        review
    }

    /// Every account has the same login, which therefore tells nothing.
    fn github_user(&self, id: u64) -> Value {
        json!({"login": "qa", "id": id, "type": if self.bots.contains(&id) { "Bot" } else { "User" }, "site_admin": false})
    }

    fn graphql(&self, query: &Value) -> Response {
        if let Some(id) = query["variables"]["id"].as_str().and_then(|id| id.strip_prefix("gid://gitlab/Note/")) {
            let mut posted = self.posts.iter().filter(|post| post.state != "PENDING");
            let post = posted.nth((id.parse::<usize>().unwrap() - 1000) / 2).unwrap();
            let editor = post.is_edited.then(|| json!({"id": "gid://gitlab/User/1"}));
            return Response::new(200, json!({"data": {"note": {"body": post.body, "lastEditedBy": editor}}}));
        }
        let Some(ids) = query["variables"]["ids"].as_array() else {
            return Response::new(200, json!({"data": {"viewer": {"databaseId": COMMENTER}}}));
        };
        let node = |id: &Value| {
            let post = &self.posts[id.as_str().unwrap()[4..].parse::<usize>().unwrap() - 1];
            json!({"id": id, "body": post.body, "lastEditedAt": post.is_edited.then_some("2026-03-02T10:00:00Z")})
        };
        Response::new(200, json!({"data": {"nodes": ids.iter().map(node).collect::<Vec<_>>()}}))
    }

    fn gitlab(&mut self, steps: &[&str], request: &Request) -> Option<Response> {
        let list = |items: Vec<Value>| {
            let (items, next) = page(request, items);
            Response::new(200, items).header("X-Next-Page", next.map(|page| page.to_string()).unwrap_or_default())
        };
        Some(match steps.strip_prefix(&["projects", "example%2Fshop"]).unwrap_or(steps) {
            ["merge_requests", "7"] => {
                let request = self.merge_request();
                self.checking = self.checking.saturating_sub(1);
                Response::new(200, request)
            }
            ["merge_requests", "7", "approvals"] => Response::new(200, self.approvals()),
            ["merge_requests", "7", "notes"] if request.method == "GET" => list(self.notes()),
            ["merge_requests", "7", "notes"] if request.method == "POST" => self.write_comment(None, request),
            ["merge_requests", "7", "notes", id] if request.method == "PUT" => {
                self.write_comment(id.parse().ok(), request)
            }
            ["repository", "commits", commit, "merge_requests"] if self.holds(commit) => {
                list(vec![self.merge_request()])
            }
            ["repository", "commits", _, "merge_requests"] => refusal(404, "404 Commit Not Found"),
            ["user"] => Response::new(200, json!({"id": COMMENTER, "bot": true})),
            ["users", id] => {
                let id: u64 = id.parse().ok()?;
                let state = if self.inactive.contains(&id) { "blocked" } else { "active" };
                Response::new(200, json!({"id": id, "state": state, "locked": false, "bot": self.bots.contains(&id)}))
            }
            _ => return None,
        })
    }

    fn merge_request(&self) -> Value {
        let state = self.merged_as.as_ref().map_or(if self.is_closed { "closed" } else { "opened" }, |_| "merged");
        json!({
            "iid": NUMBER, "state": state, "sha": self.head, "author": {"id": self.author, "username": "qa"},
            "target_project_id": self.target_id, "merge_commit_sha": null, "squash_commit_sha": self.merged_as,
            "detailed_merge_status": if self.checking > 0 { "checking" } else { "mergeable" },
        })
    }

    fn approvals(&self) -> Value {
        let mut approvers = std::collections::BTreeSet::new();
        for post in &self.posts {
            match post.state {
                "APPROVED" => approvers.insert(post.account),
                "DISMISSED" | "CHANGES_REQUESTED" => approvers.remove(&post.account),
                _ => false,
            };
        }
        let approver = |id| json!({"user": {"id": id, "username": "qa", "state": "active", "locked": false}});
        json!({"approved_by": approvers.into_iter().map(approver).collect::<Vec<_>>()})
    }

    fn notes(&self) -> Vec<Value> {
        let note = |id: usize, by: u64, body: &str, system: bool, is_edited: bool| {
            json!({
                "id": id, "body": body, "author": {"id": by, "username": "qa"}, "system": system, "imported": false,
                "created_at": "2026-03-01T10:00:00.100Z", "resolvable": false,
                "updated_at": if is_edited || self.has_reactions { "2026-03-01T10:00:00.900Z" } else { "2026-03-01T10:00:00.100Z" },
            })
        };
        let mut notes: Vec<Value> =
            self.comments.iter().enumerate().map(|(id, (by, body))| note(id, *by, body, false, false)).collect();
        for (post, id) in self.posts.iter().filter(|post| post.state != "PENDING").zip((1000..).step_by(2)) {
            notes.push(note(id, post.account, &post.body, false, post.is_edited));
            let event = match post.state {
                "APPROVED" => "approved this merge request",
                "DISMISSED" => "unapproved this merge request",
                "CHANGES_REQUESTED" => "requested changes",
                _ => continue,
            };
            notes.push(note(id + 1, post.account, event, true, false));
        }
        notes
    }

    fn holds(&self, commit: &str) -> bool {
        self.head == commit || self.merged_as.as_deref() == Some(commit)
    }

    fn write_comment(&mut self, id: Option<usize>, request: &Request) -> Response {
        let body = serde_json::from_str::<Value>(&request.body).unwrap()["body"].as_str().unwrap().to_owned();
        if body.chars().count() > 65_536 {
            return refusal(422, "Validation Failed");
        }
        match id {
            Some(id) => self.comments[id].1 = body,
            None => self.comments.push((COMMENTER, body)),
        }
        Response::new(if id.is_some() { 200 } else { 201 }, "{}")
    }
}

/// One page, and the number of the next. The first is empty, as when the caller may see nothing on it.
fn page(request: &Request, items: Vec<Value>) -> (Value, Option<usize>) {
    let number = request.target.split(['?', '&']).find_map(|it| it.strip_prefix("page=")?.parse().ok()).unwrap_or(1);
    let pages: Vec<&[Value]> = [&[][..]].into_iter().chain(items.chunks(PAGE)).collect();
    (json!(pages[number - 1]), (number < pages.len()).then_some(number + 1))
}

pub fn refusal(status: u16, message: &str) -> Response {
    Response::new(status, json!({"message": message}))
}
