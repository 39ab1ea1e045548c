//! Where source files come from: a folder that nothing may lead out of, or a saved plan.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::module::is_terraform_file;
use crate::files;

const LARGEST_FILE: u64 = 16 << 20;
/// For all that is unpacked from a saved plan, its previous state included.
const LARGEST_UNPACKED: u64 = 256 << 20;
pub(super) const LOCK_FILE: &str = ".terraform.lock.hcl";
pub(super) const PREVIOUS_STATE: &str = "tfstate-prev";

pub(super) enum Storage {
    Folder { root: PathBuf, boundary: PathBuf },
    Saved(BTreeMap<String, Vec<u8>>),
}

impl Storage {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let root = path.canonicalize()?;
        if root.is_dir() {
            let boundary = files::repository_root(&root).to_owned();
            return Ok(Self::Folder { root, boundary });
        }
        let mut archive = zip::ZipArchive::new(File::open(path)?).context("it is neither a folder nor a saved plan")?;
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
        Ok(Self::Saved(entries))
    }

    /// The real path of a file given relative to the root module, if it stays in the repository's work tree.
    pub(super) fn resolve(&self, path: &str) -> Option<PathBuf> {
        let Self::Folder { root, boundary } = self else { return None };
        let real = root.join(path).canonicalize().ok()?;
        let inside = real.strip_prefix(boundary).ok()?.components().all(|part| part.as_os_str() != ".git");
        inside.then_some(real)
    }

    /// Source text. Terraform ignores a byte order mark there.
    pub(super) fn read(&self, path: &str) -> Option<String> {
        let bytes = match self {
            Self::Saved(entries) => Cow::from(entries.get(path)?),
            Self::Folder { .. } => Cow::from(self.read_from_disk(path)?),
        };
        files::decode(&bytes).ok().map(Cow::into_owned)
    }

    /// A file's text as `file()` returns it, byte order mark and all.
    pub(super) fn read_verbatim(&self, path: &str) -> Option<String> {
        String::from_utf8(self.read_from_disk(path)?).ok()
    }

    fn read_from_disk(&self, path: &str) -> Option<Vec<u8>> {
        let real = self.resolve(path)?;
        fs::metadata(&real).ok().filter(|about| about.is_file() && about.len() <= LARGEST_FILE)?;
        fs::read(real).ok()
    }

    /// Where the files of a module are kept, given its call path and its folder.
    pub(super) fn place(&self, key: &str, folder: &str) -> String {
        match self {
            Self::Folder { .. } => folder.to_owned(),
            Self::Saved(_) => format!("tfconfig/m-{key}"),
        }
    }

    pub(super) fn manifest(&self) -> &'static str {
        match self {
            Self::Folder { .. } => ".terraform/modules/modules.json",
            Self::Saved(_) => "tfconfig/modules.json",
        }
    }

    pub(super) fn terraform_files(&self, place: &str) -> Vec<String> {
        match self {
            Self::Folder { .. } => self.resolve(place).map(|folder| terraform_files(&folder)).unwrap_or_default(),
            Self::Saved(entries) => {
                let inside = entries.keys().filter_map(|name| name.strip_prefix(place)?.strip_prefix('/'));
                inside.filter(|name| is_terraform_file(name)).map(str::to_owned).collect()
            }
        }
    }

    /// How a path relative to the root module is shown: from the repository's root, where there is one.
    pub(super) fn shown(&self, path: &str) -> String {
        let above = match self {
            Self::Folder { root, boundary } => root.strip_prefix(boundary).unwrap_or(Path::new("")),
            Self::Saved(_) => Path::new(""),
        };
        join(&above.to_string_lossy(), path)
    }
}

pub(super) fn terraform_files(folder: &Path) -> Vec<String> {
    let names =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| is_terraform_file(name)).collect()
}

/// Joins and tidies paths as text, the way Terraform makes `path.module`.
pub(super) fn join(base: &str, path: &str) -> String {
    let whole = Path::new(base).join(path);
    let mut parts = Vec::new();
    for part in whole.components() {
        match part {
            Component::CurDir => {}
            Component::RootDir => parts.push("".into()),
            Component::ParentDir if parts.last().is_some_and(|last| last != "..") => drop(parts.pop()),
            other => parts.push(other.as_os_str().to_string_lossy()),
        }
    }
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}
