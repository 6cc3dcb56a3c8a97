//! Text that holds several documents.

use std::ops::Range;

use super::document::Document;
use super::parser::{Error, MAX_NODES, Result, parse, too_many_nodes};

const MAX_DOCUMENTS: usize = 50_000;

/// Reads each document by itself, as kubectl does, so a broken one does not hide the next.
/// JSON objects may follow each other without `---`.
/// Offsets in a document or its error count from the offset that comes with it.
pub fn parse_all(bytes: &[u8]) -> impl Iterator<Item = (usize, Result<Document>)> {
    let is_json = bytes.trim_ascii_start().starts_with(b"{");
    let mut allowance = Allowance::default();
    split_from(json_starts(bytes), bytes).into_iter().map_while(move |range| {
        let parsed = (!allowance.is_spent()).then(|| parse(&bytes[range.clone()], is_json))?;
        Some((range.start, allowance.take(parsed.as_ref()).and(parsed)))
    })
}

/// Bounds the documents of one file or one render together.
#[derive(Default)]
pub struct Allowance {
    documents: usize,
    nodes: usize,
}

impl Allowance {
    /// Counts one more document. One that did not parse counts by how far it was read.
    pub fn take(&mut self, parsed: std::result::Result<&Document, &Error>) -> Result<()> {
        self.documents += 1;
        self.nodes += parsed.map_or_else(|error| error.offset / 2, Document::size);
        let message = match self.is_spent() {
            false => return Ok(()),
            true if self.nodes > MAX_NODES => too_many_nodes(),
            true => format!("there are more documents than the limit of {MAX_DOCUMENTS}"),
        };
        Err(Error { message, offset: 0, context: None })
    }

    pub fn is_spent(&self) -> bool {
        self.documents > MAX_DOCUMENTS || self.nodes > MAX_NODES
    }
}

/// Where each starts, of the JSON objects that follow each other from the start.
fn json_starts(bytes: &[u8]) -> Vec<usize> {
    let (mut starts, mut at) = (vec![0], 0);
    while bytes[at..].trim_ascii_start().starts_with(b"{") {
        if at > 0 {
            starts.push(bytes.len() - bytes[at..].trim_ascii_start().len());
        }
        let mut values =
            serde_json::Deserializer::from_slice(&bytes[at..]).into_iter::<serde_json::Value>();
        let Some(Ok(_)) = values.next() else { break };
        at += values.byte_offset();
    }
    starts
}

/// Cuts a stream before each `---` line.
pub fn split_documents(bytes: &[u8]) -> Vec<Range<usize>> {
    split_from(vec![0], bytes)
}

fn split_from(mut starts: Vec<usize>, bytes: &[u8]) -> Vec<Range<usize>> {
    let first = starts[starts.len() - 1];
    for at in memchr::memmem::find_iter(&bytes[first..], b"---").map(|at| first + at) {
        let alone = bytes.get(at + 3).is_none_or(u8::is_ascii_whitespace);
        let head = &bytes[starts[starts.len() - 1]..at];
        // Directives belong to the document that follows them.
        let directives = head.starts_with(b"%");
        if alone && matches!(head.last(), Some(b'\n' | b'\r')) && !directives {
            starts.push(at);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([bytes.len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}
