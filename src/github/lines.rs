//! Terraform planned the test merge, but links and annotations are on the head commit, whose lines may differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::client::Client;
use super::commits;
use crate::files::Old;
use crate::report::Report;

/// A file that cannot be fetched keeps the test merge's lines, which are the same unless the base has edited it too.
pub(super) async fn move_to_head(client: &Client, report: &mut Report, root: &Path, head: &str) {
    let mut named = BTreeSet::new();
    report.renumber_lines(|file, line| {
        named.insert(file.to_owned());
        line
    });
    let paths: Vec<_> = named.iter().map(String::as_str).filter(|path| !path.contains(".terraform/")).collect();
    let Ok(at_head) = commits::files_at(client, head, &paths, 0).await else { return };
    let diff = |(path, at_head)| {
        let (merged, Old::Bytes(at_head)) = (fs::read(root.join(path)).ok()?, at_head) else { return None };
        let [merged, at_head] = [merged, at_head].map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n"));
        let [merged, at_head] = [&merged, &at_head].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        Some((path, capture_diff_slices(Algorithm::Myers, &merged, &at_head)))
    };
    let diffs: BTreeMap<&str, _> = paths.iter().copied().zip(at_head).filter_map(diff).collect();
    report.renumber_lines(|file, line| diffs.get(file).and_then(|diff| moved(diff, line)).unwrap_or(line));
}

/// A line that only the base brought goes to where it would be.
fn moved(diff: &[DiffOp], line: usize) -> Option<usize> {
    let index = line.checked_sub(1)?;
    let stretch = diff.iter().find(|stretch| stretch.old_range().contains(&index))?;
    let at_head = stretch.new_range();
    Some((at_head.start + index - stretch.old_range().start + 1).min(at_head.end).max(1))
}
