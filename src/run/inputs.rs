//! Paths, globs and standard input, to the files that they stand for.

use std::collections::BTreeSet;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::roots::Finder;
use super::{SINGLE_PLAN_ONLY, glob, names, saved};
use crate::plan::read::{self, Content};
use crate::{files, threads};

#[derive(Debug)]
pub(crate) struct Input {
    /// What to call the plan. The default is its path or label.
    pub(crate) name: Option<String>,
    pub(crate) locator: Locator,
}

#[derive(Debug)]
pub(crate) enum Locator {
    /// A file, a glob, or `-` for standard input.
    Pattern(String),
    Bytes {
        label: String,
        bytes: Vec<u8>,
    },
}

/// One file of plans or reports. Files are read one at a time, so a run needs memory for the largest alone.
pub(super) struct File<'i> {
    pub(super) label: String,
    /// The name that it was given.
    pub(super) name: Option<&'i str>,
    /// What tells it from the other files of its glob.
    pub(super) short_name: Option<String>,
    store: Store<'i>,
}

enum Store<'i> {
    Disk(PathBuf),
    /// Standard input or a pipe, which can be read only once.
    Piped(Vec<u8>),
    Given(&'i [u8]),
    Saved {
        path: PathBuf,
        json: fs::File,
    },
}

/// Each file once, in order.
pub(super) fn expand(inputs: &[Input], may_be_absent: bool) -> Result<Vec<File<'_>>> {
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    for Input { name, locator } in inputs {
        let name = name.as_deref();
        match locator {
            Locator::Bytes { label, bytes } => files.push(File { name, ..File::new(label, Store::Given(bytes)) }),
            Locator::Pattern(pattern) => {
                let found = File::matching(pattern)?;
                ensure!(may_be_absent || !found.is_empty(), "no file matches {pattern}");
                ensure!(
                    name.is_none() || found.len() <= 1,
                    "{SINGLE_PLAN_ONLY}, and {pattern} matches {}",
                    found.len()
                );
                files.extend(
                    found.into_iter().filter(|file| seen.insert(file.label.clone())).map(|file| File { name, ..file }),
                );
            }
        }
    }
    names::shorten(&mut files);
    Ok(files)
}

impl<'i> File<'i> {
    fn new(label: &str, store: Store<'i>) -> Self {
        Self { label: label.to_owned(), name: None, short_name: None, store }
    }

    /// Empty only for a glob that matches nothing.
    pub(super) fn matching(pattern: &str) -> Result<Vec<Self>> {
        if pattern == "-" {
            let bytes = files::read_stream(std::io::stdin().lock(), 0).context("cannot read stdin")?;
            return Ok(vec![Self::new("stdin", Store::Piped(bytes))]);
        }
        if !glob::is_glob(pattern) {
            return Ok(vec![Self::at(pattern.into())?]);
        }
        let paths = glob::matches(pattern).with_context(|| format!("cannot expand {pattern}"))?;
        let file = |path: PathBuf| Ok(Self { short_name: names::matched_part(pattern, &path), ..Self::at(path)? });
        paths.into_iter().map(file).collect()
    }

    /// The one file that `pattern` stands for. `source` is as for [`Self::show_if_saved`].
    pub(super) fn only(pattern: &str, source: Option<&Path>) -> Result<Self> {
        let files = Self::matching(pattern)?;
        let count = files.len();
        let Ok([mut file]) = <[Self; 1]>::try_from(files) else {
            bail!("this command takes one plan, and {pattern} matches {count} files")
        };
        file.show_if_saved(source, &Finder::default())?;
        Ok(file)
    }

    fn at(path: PathBuf) -> Result<Self> {
        let label = path.strip_prefix(".").unwrap_or(&path).to_string_lossy().replace(MAIN_SEPARATOR, "/");
        if path.is_dir() {
            let glob = path.join("*.json");
            bail!(
                "cannot read {label}: it is a folder; name the plan in it, or use a glob such as '{}'",
                glob.display()
            );
        }
        if path.exists() && !path.is_file() {
            let bytes = files::read(&path).with_context(|| format!("cannot read {label}"))?;
            return Ok(Self::new(&label, Store::Piped(bytes)));
        }
        Ok(Self::new(&label, Store::Disk(path)))
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.store {
            Store::Disk(path) | Store::Saved { path, .. } => Some(path),
            Store::Piped(_) | Store::Given(_) => None,
        }
    }

    /// Turns a saved plan into its JSON. `source` may be the root module that it was made in.
    pub(super) fn show_if_saved(&mut self, source: Option<&Path>, roots: &Finder) -> Result<()> {
        if let Store::Disk(path) = &self.store
            && saved::is_saved_plan(path)
        {
            let root = roots.by_path(source.filter(|source| source.is_dir()), Some(path)).map(|root| root.folder);
            let json = saved::show(path, root.as_deref().unwrap_or(Path::new(".")));
            self.store =
                Store::Saved { json: json.with_context(|| format!("cannot read {}", self.label))?, path: path.clone() };
        }
        Ok(())
    }

    /// Whether it is what a failed `terraform show` leaves: no file, or an empty one.
    pub(super) fn is_void(&self) -> bool {
        match &self.store {
            Store::Disk(path) => !path.metadata().is_ok_and(|about| about.len() > 0),
            Store::Piped(bytes) => bytes.is_empty(),
            Store::Given(_) | Store::Saved { .. } => false,
        }
    }

    /// Whether the user named this very file, and so expects a single plan in it.
    pub(super) fn is_named(&self) -> bool {
        self.name.is_some() && !matches!(self.store, Store::Given(_))
    }

    pub(super) fn contents(&self) -> Result<Vec<Content>> {
        tracing::debug!("reading {}", self.label);
        let contents = match &self.store {
            Store::Disk(path) => fs::File::open(path).map_err(Into::into).and_then(|file| parse_file(&file)),
            Store::Piped(bytes) => parse(bytes),
            Store::Given(bytes) => parse(bytes),
            Store::Saved { json, .. } => parse_file(json),
        };
        contents.with_context(|| format!("cannot read {}", self.label))
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<Content>> {
    read::contents(&read::decode(bytes)?)
}

fn parse_file(file: &fs::File) -> Result<Vec<Content>> {
    let pages = files::read_pages(file)?;
    let contents = parse(&pages);
    threads::discard(pages.len() >= threads::MANY_BYTES, pages);
    contents
}
