//! Finds the root module that a plan was made in. Another stack's would prove the wrong things, so a tie finds none.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::glob;
use super::terragrunt::{PLAN_FILES, UNIT_FILE, WorkingCopy};
use crate::plan::Plan;
use crate::source::{Provenance, SavedPlan, Source};
use crate::{files, threads};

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
pub(super) struct Finder(Arc<OnceLock<Folders>>);

/// The real paths of the folders of the repository that we are in.
#[derive(Default)]
struct Folders {
    all: Vec<PathBuf>,
    /// Those that Terraform has run in, and that hold a file which may be a saved plan.
    planned_in: Vec<PathBuf>,
}

impl Finder {
    /// Starts the search that a plan with no source beside it will need. Nothing else waits for it.
    pub(super) fn look_ahead(&self, source: Option<&Path>, file: Option<&Path>) {
        if source.is_none() && file.is_some() && self.by_path(None, file).is_none() {
            let folders = Arc::clone(&self.0);
            std::thread::spawn(move || _ = folders.get_or_init(Folders::find));
        }
    }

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
        plan.timestamp.as_ref()?;
        let roots = self.folders().planned_in.iter();
        let found: Vec<_> = roots.filter(|folder| SavedPlan::find(folder, plan, Some(file)).is_some()).collect();
        if let [folder] = found[..] { self.at(folder) } else { None }
    }

    fn at(&self, folder: &Path) -> Option<Root> {
        let unit = folder.join(UNIT_FILE).is_file().then(|| folder.canonicalize().ok()).flatten();
        match unit.and_then(|unit| WorkingCopy::of(&unit, &self.folders().all)) {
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
            .all
            .iter()
            .filter(|unit| unit.file_name() == folder.file_name() && unit.join(UNIT_FILE).is_file());
        let mut units: Vec<_> = units.map(|unit| (likeness(unit), unit.as_path())).collect();
        units.sort();
        let (best, unit) = units.pop()?;
        units.last().is_none_or(|(next, _)| *next < best).then_some(unit)
    }

    fn folders(&self) -> &Folders {
        self.0.get_or_init(Folders::find)
    }
}

impl Folders {
    fn find() -> Self {
        let Ok(here) = Path::new(".").canonicalize() else { return Self::default() };
        let top = files::repository_root(&here);
        Self::under(top, if top.join(".git").exists() { MOST_ENTRIES } else { MOST_STRAY_ENTRIES })
    }

    /// None at all if they hold more than `most` entries, since one that was not reached could make a tie.
    fn under(top: &Path, most: usize) -> Self {
        let (mut found, mut level, seen) = (Self::default(), vec![top.to_owned()], AtomicUsize::new(0));
        for depth in 0..=DEEPEST_FOLDER {
            let listings = threads::map(std::mem::take(&mut level), |folder| {
                let folder = Some(folder).filter(|_| seen.load(Ordering::Relaxed) <= most)?;
                let listing = Listing::of(folder, most + 1).filter(|listing| depth == 0 || !listing.is_cache)?;
                seen.fetch_add(listing.entries, Ordering::Relaxed);
                Some(listing)
            });
            if seen.load(Ordering::Relaxed) > most {
                return Self::default();
            }
            for Listing { folder, inside, may_hold_saved_plan, .. } in listings.into_iter().flatten() {
                level.extend(inside);
                found.planned_in.extend(may_hold_saved_plan.then(|| folder.clone()));
                found.all.push(folder);
            }
        }
        found
    }
}

/// A folder's listing tells all that is needed of it, so no file is asked about.
struct Listing {
    folder: PathBuf,
    entries: usize,
    inside: Vec<PathBuf>,
    is_cache: bool,
    may_hold_saved_plan: bool,
}

impl Listing {
    fn of(folder: PathBuf, most: usize) -> Option<Self> {
        let entries: Vec<_> = fs::read_dir(&folder).ok()?.flatten().take(most).map(|it| (it.file_name(), it)).collect();
        let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let is_initialised = holds(".terraform") || holds(".terraform.lock.hcl");
        let inside =
            entries.iter().filter(|(name, it)| it.file_type().is_ok_and(|it| it.is_dir()) && is_searched(name));
        Some(Self {
            folder,
            entries: entries.len(),
            inside: inside.map(|(_, entry)| entry.path()).collect(),
            is_cache: holds("CACHEDIR.TAG"),
            may_hold_saved_plan: is_initialised && entries.iter().any(|(_, entry)| SavedPlan::may_be(entry)),
        })
    }
}

fn is_searched(name: &OsStr) -> bool {
    name == ".terragrunt-stack" || !(name.as_encoded_bytes().starts_with(b".") || name == "node_modules")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn caches_and_hidden_folders_hold_no_root_and_a_search_is_whole_or_empty() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            "a/.terraform.lock.hcl",
            "b/c/.terraform/modules/d/.terraform.lock.hcl",
            "cache/CACHEDIR.TAG",
            "cache/e/.terraform.lock.hcl",
            "node_modules/.terraform.lock.hcl",
        ];
        for file in files.map(|file| top.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, "").unwrap();
            fs::write(file.with_file_name("tfplan"), "").unwrap();
        }
        fs::write(top.path().join("b/c/tfplan"), "").unwrap();
        fs::write(top.path().join("b/.terraform.lock.hcl"), "").unwrap();
        let mut found = Folders::under(top.path(), 20).planned_in;
        found.sort();
        assert_eq!(found, ["a", "b/c"].map(|folder| top.path().join(folder)));
        assert!(Folders::under(top.path(), 6).all.is_empty());
    }
}
