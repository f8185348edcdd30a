//! Optional help from a language model. Only options and variables say where a question goes.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;

use super::{
    Api, Endpoint, Model,
    consult::{Consultation, draft_review},
    judged_trace::Asked,
    page as view,
};
use crate::{
    chain::review::{create_review_file, review_exists_already},
    cli::{
        Common, Exit,
        environment::{current_folder, variable},
        output::{self, Format},
        pull_request::token,
    },
    forge::http::{HttpLimits, Proxy, Route},
    names::{Invalid, Slug, secrets::MODEL_KEY},
    pages::Page,
    say,
    tools::trace::{Inputs, Project, page::trace_summary},
    workflow::{Error, Inspection, Result},
};

#[derive(Args)]
#[command(next_help_heading = "Model options (key: COUNTERSIGN_MODEL_KEY)")]
pub struct ModelOptions {
    /// The model's name [env: COUNTERSIGN_MODEL]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// openai or anthropic [env: COUNTERSIGN_MODEL_API] [default: openai, if there is a URL]
    #[arg(long, value_name = "API")]
    model_api: Option<String>,
    /// The API's address [env: COUNTERSIGN_MODEL_URL] [default: the vendor's own]
    #[arg(long, value_name = "URL")]
    model_url: Option<String>,
    /// The longest answer, reasoning included
    #[arg(long, value_name = "N", default_value_t = 8192)]
    max_tokens: u32,
    /// Send nothing if it would take more questions than this
    #[arg(long, value_name = "N", default_value_t = 200)]
    max_questions: usize,
    /// How long to wait for one answer
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    model_timeout: u32,
}

#[derive(Args)]
pub struct ReverseArgs {
    /// The files and folders of code and tests [default: the whole project]
    paths: Vec<PathBuf>,
    /// The folder for the drafts [default: specs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the prompt, and send nothing
    #[arg(long, conflicts_with_all = ["from_json", "out"])]
    prompt_only: bool,
    /// Take the answer from this file, and send nothing
    #[arg(long, value_name = "FILE")]
    from_json: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
}

impl ModelOptions {
    fn consultation(&self) -> Result<Consultation> {
        let api: Option<Api> = setting(self.model_api.as_deref(), "COUNTERSIGN_MODEL_API", str::parse)?;
        // Parsed here, since clap would quote an address that holds a password.
        let url = setting(self.model_url.as_deref(), "COUNTERSIGN_MODEL_URL", str::parse)?;
        let model = setting(self.model.as_deref(), "COUNTERSIGN_MODEL", |name| Ok(name.to_owned()))?;
        let key = token(MODEL_KEY)?;
        let url = match (url, api) {
            (Some(url), _) => url,
            (None, Some(api)) if key.is_some() => api.vendors_url().map_err(Error::cannot)?,
            (None, Some(api)) => return Err(Error::cannot(format!("set {MODEL_KEY} to a key for {api}"))),
            (None, None) => return Err(Error::cannot("say where to ask: pass --model-url or --model-api")),
        };
        let endpoint = Endpoint {
            api: api.unwrap_or(Api::OpenAi),
            url,
            model: model.ok_or_else(|| Error::cannot("say which model to ask: pass --model"))?,
            key,
            max_tokens: self.max_tokens,
            limits: HttpLimits { timeout: Duration::from_secs(self.model_timeout.into()), ..HttpLimits::default() },
            route: Route { proxy: Proxy::try_from_env(), authorities: None },
        };
        let announce = |model: &Model, questions| {
            output::note(say!("model.asking", model = model.name(), origin = model.origin(), questions));
        };
        Ok(Consultation {
            model: Model::new(endpoint).map_err(Error::cannot)?,
            max_questions: self.max_questions,
            announce,
        })
    }

    /// How a strict run ends.
    pub fn judge(
        &self,
        project: &Project,
        inputs: &Inputs,
        asked: Asked<'_>,
        out: Option<&Path>,
        common: &Common,
    ) -> Result<Exit> {
        let judged = project.judged_trace(inputs, asked, &mut self.consultation()?)?;
        common.emit_to(out, &judged, view::judged_trace)?;
        if out.is_some() {
            output::print(&(trace_summary(&judged.trace).to_terminal() + &view::judged_count(&judged).to_terminal()))?;
        }
        Ok(if judged.is_undecided { Exit::CannotJudge } else { Exit::passed_if(judged.trace.summary.conforming) })
    }

    pub fn draft(&self, inspection: &Inspection, slug: &Slug, out: Option<&Path>, common: &Common) -> Result<Exit> {
        if let Some(path) = out.filter(|path| path.exists()) {
            return Err(review_exists_already(path));
        }
        let review = draft_review(inspection, slug, &mut self.consultation()?)?;
        // Printed first, so that answers that were paid for outlive a file that cannot be written.
        common.emit(&review, view::draft_review)?;
        out.map_or(Ok(()), |path| create_review_file(path, &review.draft)).map(|()| Exit::Passed)
    }
}

fn setting<T>(
    option: Option<&str>,
    name: &str,
    parse: fn(&str) -> std::result::Result<T, Invalid>,
) -> Result<Option<T>> {
    let text = match option {
        Some(text) => Some(text.to_owned()),
        None => variable(name)?.map(|text| text.to_string_lossy().into_owned()),
    };
    text.map(|text| parse(text.trim())).transpose().map_err(Error::cannot)
}

impl ReverseArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let project = Project::around(&current_folder()?)?;
        let survey = project.survey(&self.paths)?;
        if self.prompt_only {
            let prompt = survey.prompt()?;
            let mut notes = Page::default();
            view::withheld(&mut notes, &prompt.withheld);
            output::tell(&notes);
            match common.format {
                Format::Text => output::print(&prompt.prompt)?,
                _ => common.emit(&prompt, |it| Page::default().verbatim("text", &it.prompt).clone())?,
            }
            return Ok(Exit::Passed);
        }
        let reversed = match &self.from_json {
            Some(answer) => survey.import(answer, self.out.as_deref())?,
            None => survey.ask(&mut self.model.consultation()?, self.out.as_deref())?,
        };
        common.emit(&reversed, view::reversed).map(|()| Exit::Passed)
    }
}
