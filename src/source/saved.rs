//! A saved plan: a zip that holds the very source that was planned. Its layout is not a public format.

use std::collections::BTreeMap;
use std::fs::{self, DirEntry, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use super::storage::LOCK_FILE;
use crate::plan::Plan;

/// For all that is unpacked, the previous state included.
const LARGEST_UNPACKED: u64 = 256 << 20;
pub(super) const PREVIOUS_STATE: &str = "tfstate-prev";

pub(crate) struct SavedPlan {
    /// The real path of the root module's folder, as far as that is known.
    pub(super) folder: PathBuf,
    entries: BTreeMap<String, Vec<u8>>,
}

impl SavedPlan {
    pub(super) fn open(path: &Path, folder: PathBuf) -> Result<Self> {
        let mut archive = ZipArchive::new(File::open(path)?).context("it is neither a folder nor a saved plan")?;
        let mut entries = BTreeMap::new();
        let mut room = LARGEST_UNPACKED;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if name.starts_with("tfconfig/") || name == LOCK_FILE || name == PREVIOUS_STATE {
                let mut bytes = Vec::new();
                room -= entry.take(room).read_to_end(&mut bytes)? as u64;
                ensure!(room > 0, "it unpacks to more than {} MiB", LARGEST_UNPACKED >> 20);
                entries.insert(name, bytes);
            }
        }
        Ok(Self { folder, entries })
    }

    /// The saved plan in a folder that `plan` shows. Both hold the moment of planning, from Terraform 1.5 on.
    ///
    /// That is only to the second, so of several it is the one that is named like `plan_file`, or none.
    pub(crate) fn find(folder: &Path, plan: &Plan, plan_file: Option<&Path>) -> Option<PathBuf> {
        let moment = plan.timestamp.as_deref()?;
        let paths = fs::read_dir(folder).ok()?.flatten().filter(Self::may_be).map(|entry| entry.path());
        let mut found: Vec<_> = paths.filter(|path| was_planned_at(path, moment)).collect();
        if found.len() > 1 {
            let stem = plan_file?.file_stem();
            found.retain(|path| path.file_stem() == stem || path.file_name() == stem);
        }
        found.pop().filter(|_| found.is_empty())
    }

    pub(crate) fn may_be(entry: &DirEntry) -> bool {
        const TEXT_ENDINGS: [&str; 5] = ["hcl", "json", "log", "tf", "txt"];
        let is_text = entry.path().extension().is_some_and(|ending| TEXT_ENDINGS.iter().any(|it| ending == *it));
        !is_text && entry.file_type().is_ok_and(|kind| kind.is_file())
    }

    pub(super) fn entry(&self, name: &str) -> Option<&[u8]> {
        self.entries.get(name).map(Vec::as_slice)
    }

    pub(super) fn names_in<'s>(&'s self, place: &'s str) -> impl Iterator<Item = &'s str> {
        self.entries.keys().filter_map(move |name| name.strip_prefix(place)?.strip_prefix('/'))
    }
}

fn was_planned_at(path: &Path, moment: &str) -> bool {
    let changes = || {
        let mut archive = ZipArchive::new(File::open(path).ok()?).ok()?;
        let mut bytes = Vec::new();
        archive.by_name("tfplan").ok()?.take(LARGEST_UNPACKED).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    };
    changes().is_some_and(|bytes| memchr::memmem::find(&bytes, moment.as_bytes()).is_some())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn of_two_plans_made_in_one_second_only_the_namesake_is_taken() {
        let (folder, moment) = (tempfile::tempdir().unwrap(), "2026-03-04T05:06:07Z");
        let save = |name: &str| {
            let mut zip = zip::ZipWriter::new(File::create(folder.path().join(name)).unwrap());
            zip.start_file("tfplan", zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(moment.as_bytes()).unwrap();
            zip.finish().unwrap();
            Some(folder.path().join(name))
        };
        let plan = Plan { timestamp: Some(moment.to_owned()), ..Plan::default() };
        let found = |json: &str| SavedPlan::find(folder.path(), &plan, Some(Path::new(json)));
        let dev = save("dev.tfplan");
        assert_eq!(found("plan.json"), dev);
        let prod = save("prod.tfplan");
        assert_eq!((found("prod.json"), found("dev.tfplan.json"), found("plan.json")), (prod, dev, None));
    }
}
