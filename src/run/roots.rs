//! Finds the root module that a plan was made in. Another stack's would prove the wrong things, so a tie finds none.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::glob;
use super::terragrunt::{PLAN_FILES, UNIT_FILE, WorkingCopy};
use crate::files;
use crate::plan::Plan;
use crate::source::{Provenance, SavedPlan, Source};

const DEEPEST_FOLDER: usize = 12;
/// Past this, no root module is searched for.
const MOST_ENTRIES: usize = 200_000;
/// The same outside a repository, where the working folder can be any large one.
const MOST_STRAY_ENTRIES: usize = 2_000;

pub(super) struct Root {
    /// Or a saved plan that was given as the source.
    pub(super) folder: PathBuf,
    pub(super) copy: Option<WorkingCopy>,
}

impl Root {
    /// The folder that people know the stack by.
    pub(super) fn home(&self) -> &Path {
        self.copy.as_ref().map_or(&self.folder, |copy| &copy.unit)
    }

    pub(super) fn load(&self, plan: &Plan, provenance: Provenance<'_>) -> Source {
        let mut source = Source::load(&self.folder, plan, provenance);
        self.copy.iter().for_each(|copy| copy.name_originals(&mut source));
        source
    }
}

#[derive(Default)]
pub(super) struct Finder {
    /// The real paths of the folders of the repository that we are in.
    folders: OnceCell<Vec<PathBuf>>,
}

impl Finder {
    /// The root that `--source` names, or else the one beside the plan's file, or else its Terragrunt unit's.
    pub(super) fn by_path(&self, source: Option<&Path>, file: Option<&Path>) -> Option<Root> {
        if let Some(source) = source {
            return self.at(source).or_else(|| Some(Root { folder: source.to_owned(), copy: None }));
        }
        let (file, folder) = (file?, glob::or_here(file?.parent()?));
        let is_terragrunts = PLAN_FILES.iter().any(|name| file.ends_with(name));
        self.at(folder).or_else(|| self.at(is_terragrunts.then(|| self.unit_mirrored_by(folder))??))
    }

    /// After `-chdir`, the JSON lands in the working folder and the saved plan in the root module's.
    pub(super) fn by_saved_plan(&self, plan: &Plan, file: &Path) -> Option<Root> {
        let is_initialised =
            |folder: &&PathBuf| [".terraform", ".terraform.lock.hcl"].iter().any(|it| folder.join(it).exists());
        plan.timestamp.as_ref()?;
        let roots = self.folders().iter().filter(is_initialised);
        let found: Vec<_> = roots.filter(|folder| SavedPlan::find(folder, plan, Some(file)).is_some()).collect();
        if let [folder] = found[..] { self.at(folder) } else { None }
    }

    fn at(&self, folder: &Path) -> Option<Root> {
        let unit = folder.join(UNIT_FILE).is_file().then(|| folder.canonicalize().ok()).flatten();
        match unit.and_then(|unit| WorkingCopy::of(&unit, self.folders())) {
            Some(copy) => Some(Root { folder: copy.folder.clone(), copy: Some(copy) }),
            None => Source::is_in(folder).then(|| Root { folder: folder.to_owned(), copy: None }),
        }
    }

    /// Terragrunt's output folder repeats each unit's path from where it ran, and that need not be where we do.
    fn unit_mirrored_by(&self, folder: &Path) -> Option<&Path> {
        let (folder, here) = (folder.canonicalize().ok()?, Path::new(".").canonicalize().ok()?);
        let likeness = |unit: &Path| {
            let shared = unit.iter().rev().zip(folder.iter().rev()).take_while(|(a, b)| a == b).count();
            (shared, unit.ancestors().nth(shared) == Some(&here))
        };
        let units = self
            .folders()
            .iter()
            .filter(|unit| unit.file_name() == folder.file_name() && unit.join(UNIT_FILE).is_file());
        let mut units: Vec<_> = units.map(|unit| (likeness(unit), unit.as_path())).collect();
        units.sort();
        let (best, unit) = units.pop()?;
        units.last().is_none_or(|(next, _)| *next < best).then_some(unit)
    }

    fn folders(&self) -> &[PathBuf] {
        self.folders.get_or_init(|| {
            let Ok(here) = Path::new(".").canonicalize() else { return Vec::new() };
            let top = files::repository_root(&here);
            let most = if top.join(".git").exists() { MOST_ENTRIES } else { MOST_STRAY_ENTRIES };
            let walk = WalkDir::new(top).max_depth(DEEPEST_FOLDER).into_iter();
            let mut entries = walk.filter_entry(is_searched).flatten();
            let folders = entries.by_ref().take(most).filter(|entry| entry.file_type().is_dir());
            let folders = folders.map(DirEntry::into_path).collect();
            if entries.next().is_none() { folders } else { Vec::new() }
        })
    }
}

fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_cache =
        || name == "node_modules" || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
    entry.depth() == 0 || name == ".terragrunt-stack" || !(name.starts_with('.') || is_cache())
}
