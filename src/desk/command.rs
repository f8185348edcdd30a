//! The arguments of `serve`, and its log.

use std::{
    net::{SocketAddr, TcpListener},
    num::NonZeroU16,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;

use super::{
    config::{DeskConfig, RepositoryConfig},
    live::CheckOptions,
    notify::{
        announcer::Announcer,
        channel::{Channel, ChannelConfig, Medium},
    },
    repository::{Repository, Services},
    server::{self, Worker},
    site::Site,
};
use crate::{
    cli::{
        Common, Exit,
        environment::{child_environment, now, variable},
        output,
        testing::interruption,
    },
    forge::{Credentials, http::Route},
    language::Choice,
    ledger::Mirror,
    pages::Page,
    platform,
    workflow::{Error, PolicySource, Result},
};

const POLL_SECONDS: u16 = 15;
const HURRIED_POLL: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct ServeArgs {
    /// The repository to serve, as git would name it
    #[arg(long, value_name = "URL", required_unless_present = "config")]
    remote: Option<String>,
    /// Serve the repositories that this file lists
    #[arg(long, value_name = "FILE", conflicts_with = "remote")]
    config: Option<PathBuf>,
    /// Where to take connections, such as 127.0.0.1:8080
    #[arg(long, value_name = "ADDRESS", required_unless_present = "config", value_parser = parse_address)]
    listen: Option<SocketAddr>,
    /// Keep the mirrors here, so that a restart need not fetch them again [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// How often to ask the remote for news while nobody visits [default: 15, and for git with --forge gitea, 1]
    #[arg(long, value_name = "SECONDS")]
    poll: Option<NonZeroU16>,
    /// Tell people when it is their turn. The address is read from COUNTERSIGN_SLACK_URL, or its like for each other way
    #[arg(long, value_name = "WAY", conflicts_with = "config", value_delimiter = ',', ignore_case = true)]
    notify: Vec<Medium>,
    /// The sender of mail, for --notify smtp
    #[arg(long, value_name = "ADDRESS", requires = "notify")]
    mail_from: Option<String>,
    #[command(flatten)]
    check: CheckOptions,
}

impl ServeArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let config = match &self.config {
            Some(path) => DeskConfig::read(path)?,
            None => DeskConfig { repositories: vec![self.only_repository(common)?], ..DeskConfig::default() },
        };
        let address = self.listen.or(config.listen);
        let address = address.ok_or_else(|| Error::cannot("pass --listen, or set `listen` in the configuration"))?;
        let listener = listen(address)?;
        let config =
            DeskConfig { data: self.data.or(config.data), poll_seconds: self.poll.or(config.poll_seconds), ..config };
        serve(config, listener, common.request.access()?.1)
    }

    fn only_repository(&self, common: &Common) -> Result<RepositoryConfig> {
        let PolicySource { file, pin, .. } = common.policy_source()?;
        let unpinned = || Error::cannot("the desk needs a pin: pass --policy-sha256 or set COUNTERSIGN_POLICY_SHA256");
        let language = Choice::current().messages;
        let channel = |&by| ChannelConfig { by, variable: None, from: self.mail_from.clone(), language };
        Ok(RepositoryConfig {
            name: "default".parse().map_err(Error::cannot)?,
            remote: self.remote.clone().unwrap_or_default(),
            policy_sha256: pin.ok_or_else(unpinned)?,
            policy: file,
            check: self.check.settings(variable)?,
            notify: self.notify.iter().map(channel).collect(),
        })
    }
}

pub fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).map_err(|cause| Error::cannot(format!("cannot listen on {address}: {cause}")))
}

/// For the demo, which must know its port before it can write its policy.
pub fn serve_on(config: &Path, listener: TcpListener) -> Result<Exit> {
    serve(DeskConfig::read(config)?, listener, Credentials::default())
}

/// Returns once it is asked to stop, and has answered the requests that it had taken.
fn serve(config: DeskConfig, listener: TcpListener, credentials: Credentials) -> Result<Exit> {
    let (stop, scratch) = (interruption()?, platform::private_folder().map_err(Error::cannot)?);
    let data = config.data.as_deref().unwrap_or(scratch.path());
    let poll = Duration::from_secs(config.poll_seconds.map_or(POLL_SECONDS, NonZeroU16::get).into());
    let services = Services { clock: now, log, poll, fetch_interval: poll, credentials };
    let route = Route { proxy: services.credentials.proxy.clone(), authorities: None };
    let secret = |name: &str| Ok(variable(name)?.map(|value| value.to_string_lossy().into_owned()));
    let (mut repositories, mut checks, mut workers) = (Vec::new(), Vec::new(), Vec::<Worker>::new());
    for RepositoryConfig { name, remote, policy_sha256, policy, check, notify } in config.repositories {
        let is_hurried = config.poll_seconds.is_none() && check.as_ref().is_some_and(|it| it.has_slow_webhooks());
        let services = Services { fetch_interval: if is_hurried { HURRIED_POLL } else { poll }, ..services.clone() };
        checks.extend(check.map(|it| it.open((&name, &remote), &services, variable, child_environment())).transpose()?);
        for channel in notify {
            let announcer = Announcer::new(Channel::new(channel, &route, secret)?);
            workers.push((repositories.len(), Box::new(|repository| announcer.run(repository))));
        }
        let mirror = Mirror::new(&data.join(name.as_str()), &remote, child_environment().collect())?;
        let source = PolicySource { file: policy, pin: Some(policy_sha256), cache: None };
        repositories.push(Repository::new(name, mirror, source, services));
    }
    server::run(Site { repositories, checks, services }, workers, listener, &stop).map(|()| Exit::Passed)
}

fn log(event: &str) {
    output::tell(Page::default().line(format!("{} {event}", now())));
}

pub fn parse_address(text: &str) -> std::io::Result<SocketAddr> {
    std::net::ToSocketAddrs::to_socket_addrs(text)?.min().ok_or_else(|| std::io::Error::other("it names no address"))
}
