//! PEM text, compared as its sequence of labels and DER bytes.

use pem::{EncodeConfig, LineEnding, Pem};
use sha1::{Digest, Sha1};

/// Refuses headers, and any text around or between the blocks.
pub(crate) fn canonical(text: &str) -> Option<String> {
    let mut blocks = Vec::new();
    let mut rest = text.trim_ascii();
    while !rest.is_empty() {
        let (label, tail) = rest.strip_prefix("-----BEGIN ")?.split_once("-----")?;
        let (body, tail) = tail.split_once(&format!("-----END {label}-----"))?;
        let body: String = body.split_ascii_whitespace().collect();
        blocks.push(Pem::new(label, base64::Engine::decode(&base64::prelude::BASE64_STANDARD, body).ok()?));
        rest = tail.trim_ascii_start();
    }
    (!blocks.is_empty()).then(|| pem::encode_many_config(&blocks, EncodeConfig::new().set_line_ending(LineEnding::LF)))
}

/// The blocks as IAM stores them: lines of 64 characters, LF, and nothing in between.
pub(crate) fn as_stored(blocks: &[Pem]) -> String {
    blocks.iter().map(|block| pem::encode_config(block, EncodeConfig::new().set_line_ending(LineEnding::LF))).collect()
}

/// What the AWS provider keeps in the state in place of a certificate's text.
pub(crate) fn state_hash(text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        trimmed => hex::encode(Sha1::digest(trimmed)),
    }
}
