//! Reading a list to its end. Only the headers say where that is: a short page may not be the last.

use serde::de::DeserializeOwned;

use crate::forge::http::{HttpClient, HttpError};

const PER_PAGE: usize = 100;
const MOST_PAGES: usize = 100;

/// Gives `take` each item of the list at `path`, which may have a query.
pub fn each<T: DeserializeOwned>(client: &HttpClient, path: &str, mut take: impl FnMut(T)) -> Result<(), HttpError> {
    let first = format!("{path}{}per_page={PER_PAGE}", if path.contains('?') { '&' } else { '?' });
    let (mut target, mut pages) = (first.clone(), 1);
    loop {
        let reply = client.get(&target)?;
        reply.json::<Vec<T>>()?.into_iter().for_each(&mut take);
        // GitLab's number is preferred to its link, which names the server as outsiders know it.
        target = match (reply.header("x-next-page").filter(|page| !page.is_empty()), reply.next_link()?) {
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
