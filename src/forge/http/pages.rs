//! Reading a list to its end. Only the headers say where that is: a short page may not be the last.

use serde::de::DeserializeOwned;

use super::{HttpClient, HttpError};

const PER_PAGE: usize = 100;
const MOST_PAGES: usize = 100;

/// Gives `take` each item of the list at `path`, which may have a query.
pub fn each<T: DeserializeOwned>(client: &HttpClient, path: &str, mut take: impl FnMut(T)) -> Result<(), HttpError> {
    let first = format!("{path}{}per_page={PER_PAGE}", if path.contains('?') { '&' } else { '?' });
    let (mut target, mut pages, mut seen) = (first.clone(), 1, 0);
    loop {
        let reply = client.get(&target)?;
        // Gitea writes some empty lists as null.
        let total = reply.header("x-total-count").and_then(|total| total.parse::<usize>().ok());
        let items: Vec<T> =
            if total.is_some() { reply.json::<Option<_>>()?.unwrap_or_default() } else { reply.json()? };
        seen += items.len();
        let has_more = total.map(|total| seen < total && !items.is_empty());
        items.into_iter().for_each(&mut take);
        // GitLab's number is preferred to its link, which names the server as outsiders know it.
        target = match (reply.header("x-next-page").filter(|page| !page.is_empty()), reply.next_link()?) {
            // Gitea counts its lists, and links only some.
            _ if has_more == Some(true) => format!("{first}&page={}", pages + 1),
            _ if has_more == Some(false) => return Ok(()),
            (Some(page), _) if page.parse::<u32>().is_ok() => format!("{first}&page={page}"),
            (Some(_), _) => return Err(reply.error("its x-next-page header is not a number")),
            (None, Some(link)) => link.to_owned(),
            (None, None) => return Ok(()),
        };
        if pages == MOST_PAGES {
            return Err(reply.error(&format!("the list goes on past the limit of {MOST_PAGES} pages")));
        }
        pages += 1;
    }
}

pub fn all<T: DeserializeOwned>(client: &HttpClient, path: &str) -> Result<Vec<T>, HttpError> {
    let mut items = Vec::new();
    each(client, path, |item| items.push(item)).map(|()| items)
}
