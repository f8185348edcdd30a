//! Shell completions, man pages and the command reference, all made from the definitions of the commands.

use std::path::PathBuf;

use clap::{Arg, Args, Command};
use clap_complete::Shell;

use super::{
    Exit,
    exit::EXIT_CODES,
    help::{self, HelpScope},
    output,
};
use crate::workflow::{Error, Result, files};

#[derive(Args)]
pub struct CompletionsArgs {
    /// The shell to complete in
    shell: Shell,
}

#[derive(Args)]
pub struct ManualArgs {
    /// Write man pages to this folder [default: print the command reference, as Markdown]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl CompletionsArgs {
    pub fn run(self, program: Command) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut without_hidden(&documented(program)), "countersign", &mut script);
        output::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
    }
}

impl ManualArgs {
    pub fn run(self, program: Command) -> Result<Exit> {
        let program = documented(program);
        match self.out {
            Some(folder) => with_all_below(&program).into_iter().try_for_each(|command| {
                let (page, mut roff) = (clap_mangen::Man::new(command.clone()), Vec::new());
                page.render(&mut roff).map_err(Error::cannot)?;
                files::write(&folder.join(page.get_filename()), &roff)
            }),
            None => output::print(&reference(&program)),
        }?;
        Ok(Exit::Passed)
    }
}

fn documented(program: Command) -> Command {
    help::documented(program.disable_help_subcommand(true))
}

/// clap's completions offer hidden options too, and a command's options cannot be taken away.
fn without_hidden(command: &Command) -> Command {
    let shown = command.get_arguments().filter(|it| !it.is_hide_set() && !is_built_in(it));
    Command::new(&*command.get_name().to_owned().leak())
        .about(command.get_about().cloned().unwrap_or_default())
        .version(command.get_version().map(|_| env!("CARGO_PKG_VERSION")))
        .args(shown.map(|it| it.clone().global(false)))
        .subcommands(command.get_subcommands().map(without_hidden))
}

fn is_built_in(argument: &Arg) -> bool {
    ["help", "version"].contains(&argument.get_id().as_str())
}

fn with_all_below(command: &Command) -> Vec<&Command> {
    [command].into_iter().chain(command.get_subcommands().flat_map(with_all_below)).collect()
}

fn reference(program: &Command) -> String {
    // The program's own copies are hidden, and otherwise as most commands have them.
    let common: Vec<String> = program.get_arguments().filter(|it| it.is_global_set()).map(row).collect();
    let mut text = format!("# Commands\n\nThis page is the output of `countersign manual`. {}\n", EXIT_CODES);
    text += "\n## Common options\n\nThese go before or after the command's name. Each command lists the ones that it uses.\n";
    text += &table(&common);
    for (heading, commands) in help::groups(program, HelpScope::All) {
        text += &format!("\n## {heading}\n");
        let runnable = commands.into_iter().flat_map(with_all_below).filter(|it| !it.has_subcommands());
        text.extend(runnable.map(|command| section(command, &common)));
    }
    text
}

fn section(command: &Command, common: &[String]) -> String {
    let name = command.get_bin_name().unwrap_or_default().trim_start_matches("countersign ");
    let about = command.get_about().unwrap_or_default();
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    let shown = command.get_arguments().filter(|it| !it.is_hide_set() && !is_built_in(it));
    let (usual, own): (Vec<_>, Vec<_>) = shown.partition(|it| common.contains(&row(it)));
    let stop = if about.to_string().ends_with('?') { "" } else { "." };
    let mut text = format!("\n### {name}\n\n{about}{stop}\n\n```text\n{usage}\n```\n");
    text += &table(&own.into_iter().map(row).collect::<Vec<_>>());
    if !usual.is_empty() {
        let names: Vec<_> = usual.iter().filter_map(|it| Some(format!("`--{}`", it.get_long()?))).collect();
        text += &format!("\nCommon options: {}.\n", names.join(", "));
    }
    text
}

fn table(rows: &[String]) -> String {
    if rows.is_empty() { String::new() } else { format!("\n| Argument | Meaning |\n|---|---|\n{}", rows.concat()) }
}

fn row(argument: &Arg) -> String {
    let mut meaning = argument.get_help().unwrap_or_default().to_string();
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let choices: Vec<_> = values.iter().filter(|it| !it.is_hide_set()).map(|it| it.get_name()).collect();
        let defaults = argument.get_default_values().iter().map(|it| format!(" [default: {}]", it.display()));
        meaning.extend((!choices.is_empty()).then(|| format!(": {}", choices.join(", "))).into_iter().chain(defaults));
    }
    format!("| `{argument}` | {} |\n", meaning.replace('|', "\\|").replace('*', "\\*"))
}
