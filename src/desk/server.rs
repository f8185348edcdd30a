//! Starting the desk, taking connections, and stopping without losing a request.

use std::{
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{sync::Semaphore, time};

use super::{repository::Repository, routes, site::Site};
use crate::workflow::{Error, Result};

/// More wait until one closes. It leaves the mirrors their share of the usual 1,024 file descriptors.
const MAX_CONNECTIONS: usize = 512;
const MAX_HEADER_BYTES: usize = 32 << 10;
/// How long a connection may take over a request's headers, or stay idle.
const HEADER_PATIENCE: Duration = Duration::from_secs(20);
/// Bounds what a client can hold by reading slowly.
const MAX_CONNECTION_AGE: Duration = Duration::from_secs(60 * 60);
/// How many requests are worked on at once. Most of them only wait for a push.
const MAX_WORKERS: usize = 64;
const PATIENCE_TO_STOP: Duration = Duration::from_secs(75);
const TICK: Duration = Duration::from_millis(50);

/// What runs on a thread of its own until the repository at this index is stopped.
pub type Worker = (usize, Box<dyn FnOnce(&Repository) + Send>);

/// It fails if no repository can be read at the start. One of several is tried again at each poll.
pub fn run(site: Site, workers: Vec<Worker>, listener: TcpListener, stop: &AtomicBool) -> Result<()> {
    thread::scope(|scope| site.repositories.iter().for_each(|repository| drop(scope.spawn(|| repository.fetch()))));
    if site.repositories.iter().all(|repository| repository.current().is_none()) {
        site.checked().for_each(|(repository, check)| check.give_up(repository));
        return Err(Error::cannot("no repository can be served"));
    }
    let (site, log) = (Arc::new(site), |site: &Site, event: String| (site.services.log)(&event));
    for repository in site.repositories.iter().filter(|it| it.current().is_some_and(|it| it.origin().is_none())) {
        repository.log("the policy has no [passkeys], so nobody can log in");
    }
    let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(MAX_WORKERS).enable_all().build();
    let (runtime, address) = (runtime.map_err(Error::cannot)?, listener.local_addr().map_err(Error::cannot)?);
    let served = thread::scope(|scope| {
        for repository in &site.repositories {
            for work in [Repository::exchange, Repository::survey, Repository::maintain] {
                scope.spawn(move || work(repository));
            }
        }
        for (repository, work) in workers.into_iter().filter_map(|(at, work)| Some((site.repositories.get(at)?, work)))
        {
            scope.spawn(move || work(repository));
        }
        for (repository, check) in site.checked() {
            scope.spawn(move || check.run(repository));
        }
        site.repositories.iter().for_each(|repository| drop(repository.await_board(Duration::MAX)));
        log(&site, format!("listening on {address}"));
        let served = runtime.block_on(accept(listener, routes::router(site.clone()), stop));
        site.repositories.iter().for_each(Repository::stop);
        served
    });
    runtime.shutdown_background();
    log(&site, "stopped".into());
    served.map_err(Error::cannot)
}

async fn accept(listener: TcpListener, router: Router, stop: &AtomicBool) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let (open, room) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(MAX_HEADER_BYTES);
    while !stop.load(Ordering::Relaxed) {
        let next = async { (room.clone().acquire_owned().await, listener.accept().await) };
        let (place, stream, peer) = match time::timeout(TICK, next).await {
            Ok((place, Ok((stream, peer)))) => (place, stream, peer),
            // Out of file descriptors, most likely.
            Ok(_) => {
                time::sleep(TICK).await;
                continue;
            }
            Err(_) => continue,
        };
        stream.set_nodelay(true).ok();
        let service = TowerToHyperService::new(router.clone().layer(Extension(peer)));
        let connection = open.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move { drop((time::timeout(MAX_CONNECTION_AGE, connection).await, place)) });
    }
    drop(listener);
    time::timeout(PATIENCE_TO_STOP, open.shutdown()).await.ok();
    Ok(())
}
