//! One comment on a pull request, kept up to date.
//!
//! It is recognised by a hidden tag and by the token's account. Nothing in it runs a slash command or notifies anyone.
//! A new comment is sent again only after a rate limit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{ProviderError, Site, graphql, pages};
use crate::{
    forge::http::{HttpClient, HttpError, Method, Repeat},
    names::AccountId,
    policy::ForgeKind,
    text::same_lines,
};

/// Hidden on the page. The comment is known by it and by its author together, since anyone can type it.
pub(super) const TAG: &str = "<!-- countersign:report -->";
/// GitHub refuses more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
const WORD_JOINER: char = '\u{2060}';

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Commented {
    Created,
    Updated,
    Unchanged,
}

#[derive(Deserialize)]
struct PostedComment {
    id: u64,
    body: Option<String>,
    #[serde(alias = "author")]
    user: Option<CommentAuthor>,
}

#[derive(Deserialize)]
struct CommentAuthor {
    id: AccountId,
}

#[derive(Deserialize)]
struct Viewer {
    viewer: ViewerId,
}

#[derive(Deserialize)]
struct ViewerId {
    #[serde(rename = "databaseId")]
    id: AccountId,
}

/// Posts `markdown` on a pull request, or puts it in place of what the token's account posted there before.
pub fn keep_comment(site: &Site, number: u64, markdown: &str) -> Result<Commented, ProviderError> {
    let (client, home) = (site.client()?, site.home());
    let (list, one, update) = match site.kind {
        ForgeKind::GitHub => {
            (format!("{home}/issues/{number}/comments"), format!("{home}/issues/comments"), Method::PATCH)
        }
        ForgeKind::GitLab => {
            let notes = format!("{home}/merge_requests/{number}/notes");
            (notes.clone(), notes, Method::PUT)
        }
    };
    let mut tagged = Vec::new();
    pages::each(&client, &list, |comment: PostedComment| {
        tagged.extend(Some(comment).filter(|it| it.body.as_ref().is_some_and(|body| body.starts_with(TAG))));
    })?;
    let me = if tagged.is_empty() { None } else { Some(own_account(site, &client)?) };
    let own = tagged.into_iter().filter(|it| it.user.as_ref().map(|user| user.id) == me).min_by_key(|it| it.id);

    let text = body(markdown);
    let sent = json!({ "body": text });
    Ok(match own {
        Some(comment) if comment.body.as_ref().is_some_and(|body| same_lines(body, &text)) => Commented::Unchanged,
        Some(PostedComment { id, .. }) => {
            client.send(&update, &format!("{one}/{id}"), &sent, Repeat::Harmless).map(|_| Commented::Updated)?
        }
        None => client.send(&Method::POST, &list, &sent, Repeat::Harmful).map(|_| Commented::Created)?,
    })
}

fn own_account(site: &Site, client: &HttpClient) -> Result<AccountId, HttpError> {
    match site.kind {
        // `GET /user` refuses a workflow's token, and any app's.
        ForgeKind::GitHub => {
            let query = ("query { viewer { databaseId } }", json!({}));
            graphql::query(client, &site.graphql(), query, |it: Viewer| Ok(it.viewer.id))
        }
        ForgeKind::GitLab => Ok(client.get("/user")?.json::<CommentAuthor>()?.id),
    }
}

/// GitLab, and bots on GitHub, take a line that starts with `/` as a command, and both notify whoever follows an `@`.
/// A word joiner, which does not show, keeps each as text.
fn body(markdown: &str) -> String {
    let mut body = format!("{TAG}\n");
    for line in markdown.trim_end().replace("\r\n", "\n").split(['\n', '\r']) {
        body.push('\n');
        body.extend(line.trim_start().starts_with('/').then_some(WORD_JOINER));
        let mut is_in_word = false;
        for c in line.chars() {
            body.push(c);
            body.extend((c == '@' && !is_in_word).then_some(WORD_JOINER));
            is_in_word = c.is_ascii_alphanumeric() || (c == '\\' && is_in_word);
        }
    }
    if body.len() > MOST_BYTES {
        body.insert_str(TAG.len(), "\n**This report is cut short.** `countersign merge-check` prints all of it.\n");
        body.truncate(body.bytes().take(MOST_BYTES + 1).rposition(|byte| byte == b'\n').unwrap_or(TAG.len()));
    }
    body
}
