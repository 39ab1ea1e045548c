//! Gathers what one plan is judged with, and leaves out what the pull request could have rigged.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;

use anyhow::{Context, Result};

use super::roots::{Finder, Root};
use super::{Request, glob, memory, shown};
use crate::baseline::Baseline;
use crate::classify::Inputs;
use crate::config::Config;
use crate::files;
use crate::knowledge::Knowledge;
use crate::plan::Plan;
use crate::redact::Secrets;
use crate::source::Provenance;

const DEFAULT_BASELINE: &str = ".plan-triage-baseline.json";

/// One plan of a run, and where it came from.
pub(super) struct Stack<'s> {
    pub(super) name: String,
    pub(super) short_name: Option<&'s str>,
    pub(super) plan: &'s Plan,
    /// `None` for standard input, an artifact, and a file of several plans.
    pub(super) file: Option<&'s Path>,
}

impl Stack<'_> {
    fn folder(&self) -> Option<&Path> {
        self.file?.parent().map(glob::or_here)
    }

    /// What `stacks` in the config may call it: its names, and its folder in full or by the last part.
    fn aliases(&self, folder: Option<&Path>) -> Vec<String> {
        let folder = folder.and_then(|folder| folder.canonicalize().ok());
        let inside = folder.as_deref().and_then(|folder| folder.strip_prefix(files::repository_root(folder)).ok());
        let places = [inside, folder.as_deref().and_then(Path::file_name).map(Path::new)].into_iter().flatten();
        let places = places.map(|place| place.to_string_lossy().replace('\\', "/")).filter(|it| !it.is_empty());
        [&*self.name].into_iter().chain(self.short_name).map(str::to_owned).chain(places).collect()
    }
}

/// What the plans of one run share.
pub(super) struct Evidence<'e> {
    request: &'e Request<'e>,
    config: &'e Config,
    knowledge: &'e Knowledge,
    pub(super) roots: Finder,
    pub(super) alerts: Vec<String>,
}

impl<'e> Evidence<'e> {
    pub(super) fn new(request: &'e Request<'e>, config: &'e Config, knowledge: &'e Knowledge) -> Self {
        Self { request, config, knowledge, roots: Finder::default(), alerts: Vec::new() }
    }

    /// `secrets` is empty in a run of one plan.
    pub(super) fn with_inputs<T>(
        &mut self,
        stack: &Stack<'_>,
        secrets: &OnceLock<Secrets>,
        act: impl FnOnce(Inputs<'_>) -> Result<T>,
    ) -> Result<T> {
        let (plan, knowledge, config) = (stack.plan, self.knowledge, self.config);
        thread::scope(|scope| {
            // The rules are needed once the source has been read, and the secrets once the plan has been judged.
            scope.spawn(|| {
                let pending = plan.changes.iter().filter(|it| it.is_pending());
                pending.for_each(|it| _ = knowledge.rules_for(&it.resource_type));
                secrets.get_or_init(|| Secrets::of(plan, config)).prepare();
            });
            self.gather(stack, secrets, act)
        })
    }

    fn gather<T>(
        &mut self,
        stack: &Stack<'_>,
        secrets: &OnceLock<Secrets>,
        act: impl FnOnce(Inputs<'_>) -> Result<T>,
    ) -> Result<T> {
        let (plan, folder) = (stack.plan, stack.folder());
        let root = self.roots.by_path(self.request.source.as_deref(), stack.file);
        let root = root.or_else(|| self.roots.by_saved_plan(plan, stack.file?));
        let home = root.as_ref().map(Root::home).filter(|home| home.is_dir());
        let baseline = self.baseline(folder.into_iter().chain(home.filter(|_| self.request.source.is_none())))?;
        let history = memory::history(self.request, stack, self.config, &mut self.alerts)?;
        let data_folder = std::env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let provenance =
            Provenance { plan_file: stack.file, checkout: &self.request.checkout, data_folder: data_folder.as_deref() };
        let copy = root.as_ref().and_then(|root| root.copy.as_ref());
        let with_copy = copy.zip(self.request.base).map(|(copy, base)| copy.at_base(base));
        let source = root.as_ref().map(|root| root.load(plan, provenance));
        act(Inputs {
            plan,
            source: source.as_ref(),
            baseline: baseline.as_ref(),
            base: with_copy.as_ref().or(self.request.base),
            history: history.as_ref(),
            knowledge: self.knowledge,
            config: &self.config.for_stack(&stack.aliases(home.or(folder))),
            secrets,
        })
    }

    fn baseline<'f>(&mut self, folders: impl Iterator<Item = &'f Path>) -> Result<Option<Baseline>> {
        let default = || folders.map(|folder| folder.join(DEFAULT_BASELINE)).find(|path| path.exists());
        let Some(path) = self.request.baseline.clone().or_else(default) else { return Ok(None) };
        if self.request.edits.is_some_and(|edits| edits.get(&path).is_some()) {
            self.alerts.push(format!("This pull request edits the baseline `{}`, so it was not used.", shown(&path)));
            return Ok(None);
        }
        let baseline = Baseline::read(&files::read_text(&path)?, self.config);
        baseline.map(Some).with_context(|| format!("cannot use the baseline {}", path.display()))
    }
}
