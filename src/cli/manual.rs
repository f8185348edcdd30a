//! Shell completions, man pages and the command reference, all made from the definitions of the commands.

use std::path::PathBuf;

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;
use countersign::workflow::{Error, Result, files};

use super::{Cli, Exit, help, output};

#[derive(Args)]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

#[derive(Args)]
pub struct Manual {
    /// Write man pages to this folder [default: print the command reference, as Markdown]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "countersign", &mut script);
        output::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
    }
}

impl Manual {
    pub fn run(self) -> Result<Exit> {
        let mut program = Cli::command().disable_help_subcommand(true);
        program.build();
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

fn with_all_below(command: &Command) -> Vec<&Command> {
    [command].into_iter().chain(command.get_subcommands().flat_map(with_all_below)).collect()
}

fn reference(program: &Command) -> String {
    let mut text = String::from("# Commands\n\nThis page is the output of `countersign manual`. ");
    text += &format!("{}\n\n## Options of every command\n\n{}", super::EXIT_CODES, options(program, true));
    for (group, commands) in help::groups(program) {
        text += &format!("\n## {group}\n");
        for command in commands.into_iter().flat_map(with_all_below).filter(|it| !it.has_subcommands()) {
            let name = command.get_bin_name().unwrap_or_default().trim_start_matches("countersign ");
            let about = command.get_about().unwrap_or_default();
            let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
            text += &format!("\n### {name}\n\n{about}.\n\n```text\n{usage}\n```\n");
            text += &Some(options(command, false))
                .filter(|table| !table.is_empty())
                .map_or_else(String::new, |it| format!("\n{it}"));
        }
    }
    text
}

fn options(command: &Command, are_common: bool) -> String {
    let is_shown = |it: &&clap::Arg| it.is_global_set() == are_common && !it.is_hide_set() && it.get_id() != "help";
    let row = |argument: &clap::Arg| {
        let mut meaning = argument.get_help().unwrap_or_default().to_string();
        if argument.get_action().takes_values() {
            let choices: Vec<String> = argument.get_possible_values().iter().map(|it| it.get_name().into()).collect();
            let defaults = argument.get_default_values().iter().map(|it| format!(" [default: {}]", it.display()));
            meaning
                .extend((!choices.is_empty()).then(|| format!(": {}", choices.join(", "))).into_iter().chain(defaults));
        }
        format!("| `{argument}` | {} |\n", meaning.replace('|', "\\|").replace('*', "\\*"))
    };
    let rows: String = command.get_arguments().filter(is_shown).map(row).collect();
    if rows.is_empty() { rows } else { format!("| Argument | Meaning |\n|---|---|\n{rows}") }
}
