//! Reads files as people save them: UTF-8 with or without a byte order mark, or UTF-16 with one.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The most that is read of any one file.
pub(crate) const SIZE_LIMIT: u64 = 1 << 30;

/// The root of the repository that `folder` is in, or else `folder` itself.
pub(crate) fn repository_root(folder: &Path) -> &Path {
    folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder)
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = read(path).and_then(|bytes| Ok(decode(&bytes)?.into_owned()));
    text.with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_stream(file, size)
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
    ensure!(size <= SIZE_LIMIT, "it is larger than the limit of {} GiB", SIZE_LIMIT >> 30);
    Ok(())
}

/// Borrows UTF-8, so a large plan is not copied.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!malformed, "it is not valid {} text; save it as UTF-8", encoding.name());
    Ok(text)
}
