//! Finds the source that was planned. An edit to a local leaves no trace in a plan, so a folder must be vouched for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::saved::SavedPlan;
use super::storage::{Folder, LOCK_FILE, Storage};
use super::{Source, loader, staleness, summary};
use crate::plan::Plan;
use crate::plan::configuration::ModuleConfig;

/// Copying or checking out a folder spreads its files' times.
const LEEWAY: Duration = Duration::from_secs(5);

/// Whether the files on disk are the ones that were planned.
#[derive(Clone, Debug, Default)]
pub(crate) enum Checkout {
    /// Those that are not newer than the plan are.
    #[default]
    ByFileTimes,
    /// Those under this real path are.
    Planned(PathBuf),
    /// They are not, for this reason.
    NotPlanned(String),
}

/// What is known of how a plan was made.
#[derive(Clone, Copy)]
pub(crate) struct Provenance<'p> {
    pub(crate) plan_file: Option<&'p Path>,
    pub(crate) checkout: &'p Checkout,
    /// `TF_DATA_DIR`.
    pub(crate) data_folder: Option<&'p Path>,
}

impl Source {
    /// Reads a folder or a saved plan. Whatever goes wrong costs proof, and never the run.
    pub(crate) fn load(path: &Path, plan: &Plan, provenance: Provenance<'_>) -> Self {
        let mut source = planned(path, plan, provenance).unwrap_or_else(|error| Self {
            problems: vec![format!("`{}` cannot be read: {error}", path.display())],
            ..Self::default()
        });
        let root = &plan.configuration.root_module;
        if !root.resources.is_empty() || !root.module_calls.is_empty() {
            source.mismatch = source.disagreement(&mut Vec::new(), root).or(source.mismatch);
        }
        // Locals are not in the plan, so one difference puts the whole checkout in doubt.
        if source.mismatch.is_some() {
            source.modules.clear();
            source.provider_versions.clear();
        }
        source
    }

    fn disagreement<'c>(&self, calls: &mut Vec<&'c str>, config: &'c ModuleConfig) -> Option<String> {
        let loaded = self.module(calls.iter().copied())?;
        if let Some(block) = staleness::disagreement(&loaded.module, &summary::module(config)) {
            return Some(format!("`{block}` in `{}` is not what was planned", self.shown(&loaded.folder)));
        }
        config.module_calls.iter().find_map(|(name, call)| {
            calls.push(name);
            let found = self.disagreement(calls, &call.module);
            calls.pop();
            found
        })
    }

    /// The first file that is not the same in both, by its name and its text.
    fn first_difference(&self, other: &Self) -> Option<String> {
        let [own, others] = [self, other].map(|it| BTreeSet::from_iter(it.files.iter().map(|it| (&it.name, &it.text))));
        own.symmetric_difference(&others).next().map(|(name, _)| (*name).clone())
    }
}

fn planned(path: &Path, plan: &Plan, provenance: Provenance<'_>) -> Result<Source> {
    let real = path.canonicalize()?;
    if !real.is_dir() {
        let saved = SavedPlan::open(&real, real.parent().unwrap_or(&real).to_owned())?;
        return Ok(of_saved(Rc::new(saved)));
    }
    let mut folder = Folder::new(real, provenance.data_folder);
    let objection = match provenance.checkout {
        Checkout::Planned(root) if folder.root.starts_with(root) => None,
        Checkout::NotPlanned(why) => {
            folder.planned_by = Some(SystemTime::UNIX_EPOCH);
            Some(why.clone())
        }
        _ => {
            let written = provenance.plan_file.and_then(|file| file.metadata().ok()?.modified().ok());
            folder.planned_by = written.and_then(|time| time.checked_add(LEEWAY));
            None
        }
    };
    let beside = provenance.plan_file.and_then(|file| file.canonicalize().ok()?.parent().map(Path::to_owned));
    let places = BTreeSet::from_iter(beside.iter().chain([&folder.root]));
    let saved = places.into_iter().find_map(|place| {
        SavedPlan::open(&SavedPlan::find(place, plan, provenance.plan_file)?, folder.root.clone()).ok()
    });

    let mut on_disk = loader::read(Storage::Folder(folder));
    let Some(saved) = saved.map(|saved| of_saved(Rc::new(saved))).filter(|saved| saved.problems.is_empty()) else {
        on_disk.mismatch =
            objection.or_else(|| newer_file(&on_disk).map(|file| format!("`{file}` is newer than the plan")));
        return Ok(on_disk);
    };
    // The folder is the better source where it is the same: it has the files that are read, and can be patched.
    Ok(match on_disk.first_difference(&saved) {
        None => Source { saved: saved.saved, provider_versions: saved.provider_versions, ..on_disk },
        Some(file) => Source { bypassed: Some(file), ..saved },
    })
}

fn of_saved(saved: Rc<SavedPlan>) -> Source {
    Source { saved: Some(Rc::clone(&saved)), ..loader::read(Storage::Saved(saved)) }
}

fn newer_file(source: &Source) -> Option<String> {
    let folder = source.storage.as_ref()?.folder()?;
    let newer = source.files.iter().find(|file| file.path.as_ref().is_some_and(|it| folder.is_newer_than_plan(it)));
    let lock = || folder.is_newer_than_plan(&folder.root.join(LOCK_FILE)).then(|| source.shown(LOCK_FILE));
    newer.map(|file| file.name.clone()).or_else(lock)
}
