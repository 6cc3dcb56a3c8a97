//! Unpacks a packaged chart in memory.

use std::io::Read;
use std::sync::Arc;

use source::SourceFile;

use super::error::ArchiveError;
use super::files::{FileLoader, Files, MAX_FILE_BYTES, MAX_FILES, MAX_UNPACKED_BYTES};

/// Helm's own limit.
const MAX_ARCHIVE_BYTES: u64 = 100 << 20;

impl FileLoader {
    /// The files of a `.tgz`, without their top folder. A broken archive has none.
    pub fn unpack(&mut self, archive: &Arc<SourceFile>) -> Files {
        let before = self.unpacked_bytes;
        // Whether it passes the limit depends on how many MiB came before it.
        let unpacked = self.file_system.clone().derive(archive, before as usize >> 20, || {
            (self.entries(archive), self.unpacked_bytes - before)
        });
        let (files, size) = Arc::unwrap_or_clone(unpacked);
        self.unpacked_bytes = before + size;
        files.unwrap_or_else(|error| {
            self.refuse(archive.path.clone(), error.to_string());
            Files::new()
        })
    }

    fn entries(&mut self, archive: &SourceFile) -> Result<Files, ArchiveError> {
        let broken = |error: std::io::Error| ArchiveError::Broken(error.to_string());
        // Headers count too, or an archive of nothing but long names would have no end.
        let mut tar = tar::Archive::new(
            flate2::read::MultiGzDecoder::new(&archive.bytes[..]).take(2 * MAX_ARCHIVE_BYTES),
        );
        let (mut files, mut total) = (Files::new(), 0);
        for entry in tar.entries().map_err(broken)? {
            let mut entry = entry.map_err(broken)?;
            let entry_type = entry.header().entry_type();
            if entry_type.is_dir() || entry_type.is_pax_global_extensions() {
                continue;
            }
            let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
            let name = inner_name(&path).ok_or_else(|| ArchiveError::Escapes(path.clone()))?;
            if entry.size() > MAX_FILE_BYTES {
                return Err(ArchiveError::FileTooLarge(path));
            }
            total += entry.size();
            self.unpacked_bytes += entry.size() + 512;
            if total > MAX_ARCHIVE_BYTES || files.len() >= MAX_FILES {
                return Err(ArchiveError::TooLarge);
            }
            if self.unpacked_bytes > MAX_UNPACKED_BYTES {
                return Err(ArchiveError::ChartTooLarge);
            }
            let mut bytes = Vec::with_capacity(entry.size() as usize);
            entry.read_to_end(&mut bytes).map_err(broken)?;
            if !name.is_empty() {
                files.push((
                    name.clone(),
                    SourceFile::new(format!("{}/{name}", archive.path), bytes),
                ));
            }
        }
        if files.is_empty() { Err(ArchiveError::Empty) } else { Ok(files) }
    }
}

/// An archive entry's path below its top folder, unless it climbs out.
fn inner_name(path: &str) -> Option<String> {
    let (_, inner) = path.split_once('/').filter(|(_, inner)| !inner.starts_with('/'))?;
    let mut parts = Vec::new();
    for part in inner.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
