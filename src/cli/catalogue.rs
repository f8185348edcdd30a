//! Who each command is for, and which of the common options it uses.
//!
//! Every command takes every common option, before or after its name, so that one set of options serves a whole
//! script. What is declared here is what its help shows, and which formats it takes.

use clap::ArgMatches;

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Uses: u16 {
        const POLICY = 1;
        const PIN = 1 << 1;
        const BASE = 1 << 2;
        const HEAD = 1 << 3;
        const RECORDS = 1 << 4;
        const NUMBER = 1 << 5;
        const QUEUED = 1 << 6;
        const FORMAT = 1 << 7;
        const LANGUAGE = 1 << 8;
        /// `--format csv`.
        const CSV = 1 << 9;
        /// `--base` has no default.
        const NEEDS_BASE = 1 << 10;
        /// `--number` has no default.
        const NEEDS_NUMBER = 1 << 11;
        /// `--head` defaults to `HEAD` even without a policy.
        const COMMIT_ONLY = 1 << 12;
        /// `--base` has no default, and limits the work to what changed.
        const BASE_NARROWS = 1 << 13;
    }
}

/// A heading of the help, and the commands under it.
pub struct Audience {
    pub heading: &'static str,
    /// The commands of the chain, which the first page of help shows.
    pub chain: Vec<CatalogueEntry>,
    pub others: Vec<CatalogueEntry>,
}

/// A command as it is typed, such as `policy enroll`.
pub type CatalogueEntry = (&'static str, Uses);

/// Signers come first, since they are the least at home in a terminal.
pub fn audiences() -> [Audience; 7] {
    let english = Uses::FORMAT;
    let translated = english | Uses::LANGUAGE;
    let trust = Uses::POLICY | Uses::PIN;
    let records = trust | Uses::RECORDS;
    let branches = translated | records | Uses::BASE;
    let branch = branches | Uses::HEAD;
    let verdict = branch | Uses::NUMBER | Uses::QUEUED;
    let range = translated | records | Uses::CSV;
    let audience = |heading, chain: &[CatalogueEntry], others: &[CatalogueEntry]| Audience {
        heading,
        chain: chain.into(),
        others: others.into(),
    };
    [
        audience(
            "If you sign",
            &[
                ("inbox", branches),
                ("report", verdict),
                ("approve", verdict),
                ("reject", branch),
                ("withdraw", translated | records),
                ("sync", translated),
            ],
            &[("approval-subject", verdict), ("ratify", translated | records)],
        ),
        audience(
            "If you build a change",
            &[
                ("new", translated | trust | Uses::BASE),
                ("status", verdict),
                ("verify", verdict),
                ("review", verdict),
                ("explain", translated),
            ],
            &[
                ("check", verdict),
                ("proposal", verdict),
                ("accept", translated | Uses::BASE | Uses::HEAD | Uses::RECORDS),
                ("decision", translated),
                ("task-done", translated | trust | Uses::BASE | Uses::HEAD),
            ],
        ),
        audience(
            "If you are CI, or release",
            &[
                ("attest", verdict),
                ("merge-check", verdict | Uses::NEEDS_BASE | Uses::COMMIT_ONLY | Uses::CSV),
                ("deliver", verdict),
                ("history", range),
                ("release", translated | records),
                ("verify-release", translated | trust),
            ],
            &[
                ("hook", trust | Uses::LANGUAGE | Uses::NUMBER | Uses::QUEUED),
                ("export", range),
                ("sync-approvals", verdict | Uses::NEEDS_NUMBER),
                ("comment", verdict | Uses::NEEDS_NUMBER | Uses::COMMIT_ONLY),
            ],
        ),
        audience(
            "If you set it up",
            &[
                ("demo", Uses::empty()),
                ("adopt", translated | trust),
                ("init", translated),
                ("policy init", translated | Uses::POLICY),
                ("policy enroll", translated | trust),
                ("policy invite", translated | trust),
                ("policy rotate", translated | trust),
                ("policy revoke", translated | trust),
                ("policy check", translated | trust),
                ("policy pin", english | trust),
                ("policy diff", translated),
                ("policy publish", translated | trust),
                ("policy trust", translated),
                ("policy propose", translated | trust),
                ("policy approve", translated | trust),
                ("policy log", translated | trust),
                ("policy show", trust),
                ("doctor", verdict),
                ("serve", trust | Uses::LANGUAGE),
            ],
            &[
                ("enterprise-init", english | trust),
                ("install", translated),
                ("migrate", english | trust | Uses::BASE),
                ("completions", Uses::empty()),
                ("manual", Uses::empty()),
                ("schema", Uses::empty()),
            ],
        ),
        audience(
            "If you examine specs and tests",
            &[],
            &[
                ("trace", translated | Uses::BASE | Uses::BASE_NARROWS),
                ("bind", english | trust | Uses::BASE | Uses::HEAD),
                ("lint", translated),
                ("drift", verdict - Uses::LANGUAGE),
                ("audit", translated | trust | Uses::HEAD),
                ("strength", branch),
                ("brief", verdict),
                ("parse", english),
                ("ids", english),
                ("spec-bind", english),
                ("reverse", translated),
            ],
        ),
        audience(
            "If you are a coding agent, or run one",
            &[],
            &[
                ("phase", verdict),
                ("context", verdict),
                ("proposal-check", translated),
                ("run", verdict - Uses::HEAD),
                ("adapter", english | trust | Uses::BASE),
                ("mcp", verdict - translated),
            ],
        ),
        audience(
            "If you lead a team",
            &[],
            &[
                ("team", branches),
                ("initiative", branches),
                ("contract-pin", translated),
                ("pilot init", english),
                ("pilot record", branch - Uses::LANGUAGE),
                ("pilot report", english),
                ("ledger list", verdict),
                ("ledger show", verdict),
                ("ledger repair", translated | trust),
            ],
        ),
    ]
}

impl Uses {
    /// The program itself uses none, and neither does a command that only holds others.
    pub fn of(command: &str) -> Self {
        let mut entries = audiences().into_iter().flat_map(|it| it.chain.into_iter().chain(it.others));
        entries.find(|(name, _)| *name == command).map(|(_, uses)| uses).unwrap_or_default()
    }

    /// Whether a command line, less the program's name, has any use for one of the common options.
    pub fn option_serves(arguments: &str, option: &str) -> bool {
        let words: Vec<&str> = arguments.split(' ').take(2).collect();
        let uses = Self::of(&words.join(" ")) | Self::of(words.first().unwrap_or(&""));
        uses.contains(match option {
            "--policy" => Self::POLICY,
            "--policy-sha256" => Self::PIN,
            "--base" => Self::BASE,
            "--head" => Self::HEAD,
            "--number" => Self::NUMBER,
            "--records" => Self::RECORDS,
            _ => Self::empty(),
        })
    }

    pub fn of_running(matches: &ArgMatches) -> Self {
        let levels = std::iter::successors(matches.subcommand(), |(_, below)| below.subcommand());
        Self::of(&levels.map(|(name, _)| name).collect::<Vec<_>>().join(" "))
    }
}
