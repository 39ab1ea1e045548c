//! Reads files as people save them: UTF-8 with or without a byte order mark, or UTF-16 with one.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use memmap2::MmapMut;
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use walkdir::WalkDir;

use crate::threads;

/// The most that is read of any one file.
pub(crate) const SIZE_LIMIT: u64 = 256 << 20;
/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;
const SMALLEST_PAGE: usize = 4096;

/// The root of the repository that `folder` is in, or else `folder` itself.
pub(crate) fn repository_root(folder: &Path) -> &Path {
    folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder)
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    Overlay::default().read_text(path)
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_stream(file, size)
}

/// Reads a regular file into pages of its own. They go back to the system when dropped, and the allocator's would not.
pub(crate) fn read_pages(mut file: &File) -> Result<MmapMut> {
    file.rewind()?;
    let size = file.metadata()?.len();
    check_size(size)?;
    let mut pages = MmapMut::map_anon(size.try_into()?)?;
    let (is_large, middle) = (pages.len() >= threads::MANY_BYTES, pages.len() / 2);
    let (first, second) = pages.split_at_mut(middle);
    // Being given a page takes longer than filling it.
    let claim_second = || second.iter_mut().step_by(SMALLEST_PAGE).for_each(|byte| *byte = 1);
    threads::both(is_large, || file.read_exact(first), claim_second).0?;
    file.read_exact(second)?;
    // What is left unread could be another plan.
    ensure!(file.read(&mut [0])? == 0, "it grew while it was read");
    Ok(pages)
}

/// `size` is the length where it is known, so that the buffer is allocated once.
pub(crate) fn read_stream(stream: impl Read, size: u64) -> Result<Vec<u8>> {
    check_size(size)?;
    let mut bytes = Vec::with_capacity(size.try_into()?);
    stream.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

fn check_size(size: u64) -> Result<()> {
    ensure!(size <= SIZE_LIMIT, "it is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
    Ok(())
}

/// Borrows UTF-8, so a large plan is not copied.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!malformed, "it is not valid {} text; save it as UTF-8", encoding.name());
    Ok(text)
}

/// The error gives the line and the fault, and quotes nothing: the file may be a plan or hold secrets.
pub(crate) fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T> {
    let text = text.replace("\r\n", "\n");
    toml::from_str(&text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        anyhow!("line {}: {}", 1 + memchr::memchr_iter(b'\n', before).count(), without_values(error.message()))
    })
}

/// Like [`parse_toml`], for JSON.
pub(crate) fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| match error.classify() {
        Category::Data => anyhow!(without_values(&error.to_string())),
        _ => error.into(),
    })
}

/// One of serde's messages, less the value that it quotes. A key stays if it reads as a mistyped one.
fn without_values(message: &str) -> String {
    let is_key =
        |name: &str| name.len() <= 24 && name.bytes().all(|it| it.is_ascii_alphabetic() || b"_-".contains(&it));
    let unknown_key = message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, "));
    let quoting = ["invalid type", "invalid value", "unknown variant", "unknown field"];
    match quoting.into_iter().find(|fault| message.starts_with(fault)) {
        Some(fault) if !unknown_key.is_some_and(|(name, _)| is_key(name)) => match message.rsplit_once(", expected ") {
            Some((_, expected)) => format!("{fault}, expected {expected}"),
            None => fault.to_owned(),
        },
        _ => message.to_owned(),
    }
}

/// Joins and tidies as text, for a path that may not exist.
pub(crate) fn joined(folder: &Path, path: &str) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in folder.join(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = whole.pop(),
            name => whole.push(name),
        }
    }
    whole
}

/// What another commit has in place of a file of the work tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Old {
    Bytes(Vec<u8>),
    Absent,
    Unknown,
}

/// The work tree as another commit has it. The default is the work tree itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overlay {
    /// By real path.
    differing: BTreeMap<PathBuf, Old>,
    /// The real paths of files and whole folders that neither commit has, such as what a build leaves.
    untracked: BTreeSet<PathBuf>,
    /// For a differing file that is only a copy, the one that people edit.
    originals: BTreeMap<PathBuf, PathBuf>,
    /// More files may differ than are listed.
    pub(crate) is_incomplete: bool,
}

impl Overlay {
    /// `root` is the real path of the checkout, and `file` a path as git gives it.
    pub(crate) fn insert(&mut self, root: &Path, file: &str, old: Old) {
        self.differing.insert(root.join(file), old);
    }

    /// `copy` differs as `original` does.
    pub(crate) fn insert_copy(&mut self, copy: PathBuf, original: &Path, old: Old) {
        self.originals.insert(copy.clone(), original.to_owned());
        self.differing.insert(copy, old);
    }

    pub(crate) fn original<'o>(&'o self, real: &'o Path) -> &'o Path {
        self.originals.get(real).map_or(real, PathBuf::as_path)
    }

    pub(crate) fn insert_untracked(&mut self, root: &Path, file: &str) {
        self.untracked.insert(root.join(file));
    }

    pub(crate) fn untracked(&self) -> impl Iterator<Item = &Path> {
        self.untracked.iter().map(PathBuf::as_path)
    }

    pub(crate) fn is_untracked(&self, real: &Path) -> bool {
        real.ancestors().any(|path| self.untracked.contains(path))
    }

    /// The files that are known to differ, by real path.
    pub(crate) fn changed(&self) -> impl Iterator<Item = (&Path, &Old)> {
        self.differing.iter().map(|(path, old)| (path.as_path(), old))
    }

    /// Whether the file, or a link on the way to it, is known to differ.
    pub(crate) fn lists(&self, path: &Path) -> bool {
        let real = self.resolve(path);
        real.ancestors().any(|it| self.differing.contains_key(it) && (it == real || it.is_symlink()))
    }

    /// `None` where the work tree has the same file.
    pub(crate) fn get(&self, path: &Path) -> Option<&Old> {
        if self.differing.is_empty() && !self.is_incomplete {
            return None;
        }
        let real = self.resolve(path);
        let behind_edit = || match real.ancestors().find_map(|above| self.differing.get(above))? {
            Old::Absent if !self.is_incomplete => Some(&Old::Absent),
            // A link or a submodule that led elsewhere.
            _ => Some(&Old::Unknown),
        };
        self.differing.get(&real).or_else(behind_edit).or(self.is_incomplete.then_some(&Old::Unknown))
    }

    /// Where that is not known, the work tree decides.
    pub(crate) fn exists(&self, path: &Path) -> bool {
        match self.get(path) {
            Some(Old::Absent) => false,
            Some(Old::Bytes(_)) => true,
            Some(Old::Unknown) | None => path.exists() || self.lists(path),
        }
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Cow<'_, [u8]>> {
        match self.get(path) {
            Some(Old::Bytes(bytes)) => Ok(bytes.into()),
            Some(Old::Absent) => bail!("the base commit has no such file"),
            Some(Old::Unknown) => bail!("what it holds at the base commit is not known"),
            None => read(path).map(Cow::from),
        }
    }

    pub(crate) fn read_text(&self, path: &Path) -> Result<String> {
        let text = self.read(path).and_then(|bytes| Ok(decode(&bytes)?.into_owned()));
        text.with_context(|| format!("cannot read {}", path.display()))
    }

    /// The files at any depth, in order. Links to folders inside it are not followed.
    pub(crate) fn files_under(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let real = self.resolve(folder);
        let inside = self.differing.keys().filter_map(|path| path.strip_prefix(&real).ok());
        let mut files: BTreeSet<_> = inside.map(|path| folder.join(path)).collect();
        if files.is_empty() || folder.exists() {
            for entry in WalkDir::new(folder).min_depth(1) {
                let entry = entry?;
                files.extend((!entry.file_type().is_dir()).then(|| entry.into_path()));
            }
        }
        Ok(files.into_iter().filter(|path| self.get(path) != Some(&Old::Absent)).collect())
    }

    /// Follows the links that both commits have. The path need not exist.
    fn resolve(&self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        self.follow(&mut real, &std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), &mut 0);
        real
    }

    fn follow(&self, real: &mut PathBuf, path: &Path, links: &mut usize) {
        for part in path.components() {
            match part {
                Component::CurDir => continue,
                Component::ParentDir => _ = real.pop(),
                name => real.push(name),
            }
            let is_edited = real.ancestors().any(|above| self.differing.contains_key(above));
            if let Some(target) = real.read_link().ok().filter(|_| !is_edited && *links < MOST_LINKS) {
                *links += 1;
                real.pop();
                self.follow(real, &target, links);
            } else if !cfg!(target_os = "linux")
                && !is_edited
                && real.has_root()
                && let Ok(stored) = real.canonicalize()
            {
                // The disk's own spelling: its case, and on Windows its prefix and long names.
                *real = stored;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_quotes_no_value() {
        #[derive(Debug, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Settings {
            _size: u8,
        }
        for text in ["_size = 'x, expected hunter2'", "hunter2 = 1", "{\"a\": \"hunter2\"}", "_size = hunter2"] {
            let error = parse_toml::<Settings>(&format!("\n{text}")).unwrap_err().to_string();
            assert!(error.starts_with("line 2: ") && !error.contains("hunter2"), "{error}");
        }
        let error = parse_json::<Settings>(r#"{"_size": "hunter2"}"#).unwrap_err().to_string();
        assert_eq!(error, "invalid type, expected u8 at line 1 column 19");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_file_with_more_than_its_size_is_never_read_in_part() {
        assert!(read_pages(&File::open("/proc/self/status").unwrap()).unwrap_err().to_string().contains("grew"));
    }

    #[cfg(unix)]
    #[test]
    fn an_overlay_follows_only_the_links_that_both_commits_have() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        for name in ["edited", "added", "same"] {
            std::fs::write(root.join("real").join(name), "head").unwrap();
        }
        for link in ["old-link", "new-link"] {
            std::os::unix::fs::symlink("real", root.join(link)).unwrap();
        }
        let mut base = Overlay::default();
        for file in ["real/edited", "real/deleted", "new-link/replaced"] {
            base.insert(&root, file, Old::Bytes(b"base".into()));
        }
        for file in ["real/added", "new-link"] {
            base.insert(&root, file, Old::Absent);
        }
        let listed = |folder| {
            let files = base.files_under(&root.join(folder)).unwrap();
            let show =
                |file: &PathBuf| format!("{} {}", file.file_name().unwrap().display(), base.read_text(file).unwrap());
            files.iter().map(show).collect::<Vec<_>>()
        };
        assert_eq!(listed("old-link"), ["deleted base", "edited base", "same head"]);
        assert_eq!(listed("new-link"), ["replaced base"]);
        assert!(!base.exists(&root.join("real/../old-link/added")));
        assert!(base.lists(&root.join("new-link/same")) && !base.lists(&root.join("old-link/same")));
        base.is_incomplete = true;
        assert!(base.read(&root.join("real/same")).is_err());
    }
}
