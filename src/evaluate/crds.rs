//! The CRDs that a chart brings, in `crds/` or in its templates.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use helm::{Chart, yaml_problem};
use kube::api::Crds;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use source::SourceFile;
use value::{Cause, Origin, Value};

use super::FileId;
use super::parsed::{Parsed, Parsing};
use super::rendered::{Holder, Placed, Rendered};
use crate::diagnostic::Finding;

pub struct ChartCrds<'c> {
    chart: &'c Chart,
    /// They can take longer to parse than all else, and the reading of templates need not wait.
    files: OnceLock<Vec<CrdFile>>,
    /// By the hash of the CRDs that the templates gave.
    known: Mutex<FxHashMap<u64, Arc<Crds>>>,
}

struct CrdFile {
    file: Arc<SourceFile>,
    documents: Vec<(usize, Parsing)>,
}

fn parse(file: &SourceFile) -> Vec<(usize, Parsing)> {
    let mut allowance = yaml::Allowance::default();
    let documents = yaml::parse_all(&file.bytes).map_while(|(offset, parsed)| {
        let parsed =
            (!allowance.is_spent()).then(|| allowance.take(parsed.as_ref()).and(parsed))?;
        Some((offset, parsed.map(Parsed::new)))
    });
    documents.collect()
}

impl<'c> ChartCrds<'c> {
    pub fn new(chart: &'c Chart) -> Self {
        Self { chart, files: OnceLock::new(), known: Mutex::default() }
    }

    fn files(&self) -> &[CrdFile] {
        self.files.get_or_init(|| Self::read(self.chart))
    }

    fn read(chart: &Chart) -> Vec<CrdFile> {
        let mut allowance = yaml::Allowance::default();
        let files = chart.all().into_iter().flat_map(|chart| chart.crds()).map(|(_, file)| {
            let parsed =
                (!allowance.is_spent()).then(|| chart.file_system.derive(file, 0, || parse(file)));
            let documents = parsed.iter().flat_map(|it| it.iter()).map_while(|(offset, parsed)| {
                let taken = (!allowance.is_spent())
                    .then(|| allowance.take(parsed.as_ref().map(|it| &it.document)))?;
                Some((*offset, taken.and(parsed.clone())))
            });
            CrdFile { file: Arc::clone(file), documents: documents.collect() }
        });
        files.collect()
    }

    /// Those of `crds/`. Their schemas stay parsed for as long as no file there changes.
    fn of_files(&self) -> Crds {
        type Known = Mutex<(Vec<Arc<SourceFile>>, Crds)>;
        let known =
            self.chart.file_system.derive(&self.chart.metadata.span.file, 0, Known::default);
        let (files, crds) = &mut *known.lock();
        if !files.iter().map(FileId::of).eq(self.files().iter().map(|it| FileId::of(&it.file))) {
            *crds = Crds::default();
            for parsed in
                self.files().iter().flat_map(|file| &file.documents).flat_map(|(_, parsed)| parsed)
            {
                crds.add(parsed.document.root());
            }
            *files = self.files().iter().map(|it| Arc::clone(&it.file)).collect();
        }
        crds.clone()
    }

    /// Adds the documents of `crds/`, and gives the faults of those that do not parse.
    pub fn add_files<'a>(&'a self, rendered: &mut Rendered<'a, '_>) -> Vec<Finding> {
        let (mut findings, helm) = (Vec::new(), rendered.render.helm);
        let mut seen = FxHashSet::default();
        let identity = |parsed: &'a Arc<Parsed>| {
            let root = parsed.document.root();
            let (kind, namespace) = (root.get("kind").text(), root.at("metadata.namespace").text());
            let name = root.at("metadata.name").as_str();
            name.map(|name| (kind, namespace, name)).ok_or(Arc::as_ptr(parsed))
        };
        for instance in helm.root.all() {
            let is_its_own = |crds: &&CrdFile| {
                instance.chart.crds().any(|(_, file)| Arc::ptr_eq(file, &crds.file))
            };
            for CrdFile { file, documents } in self.files().iter().filter(is_its_own) {
                let output = Value::from(&file.bytes[..])
                    .with_origin(Some(Origin::new(helm.arena, Cause::File(file))));
                for (offset, parsed) in documents {
                    match parsed {
                        // Helm skips what is there already, from an alias or another subchart.
                        Ok(parsed) if !seen.insert(identity(parsed)) => {}
                        Ok(parsed) => rendered.documents.push(Placed {
                            parsed: Arc::clone(parsed),
                            holder: Holder::Verbatim(output),
                            offset: *offset,
                            chart: instance.path,
                            template: FileId::of(file),
                        }),
                        Err(error) => findings.push(yaml_problem(file, *offset, error).into()),
                    }
                }
            }
        }
        findings
    }

    /// Those of `crds/`, and those among the documents. With them comes their hash.
    pub fn with(&self, documents: &[Placed]) -> (Arc<Crds>, u64) {
        let defining = documents.iter().map(|placed| &placed.parsed).filter(|parsed| {
            parsed.document.root().get("kind").text() == "CustomResourceDefinition"
        });
        let hash =
            FxBuildHasher.hash_one(defining.clone().map(|parsed| parsed.hash).collect::<Vec<_>>());
        let mut known = self.known.lock();
        if known.len() > 8 {
            known.clear();
        }
        let crds = known.entry(hash).or_insert_with(|| {
            let mut crds = self.of_files();
            for parsed in defining {
                crds.add(parsed.document.root());
            }
            Arc::new(crds)
        });
        (Arc::clone(crds), hash)
    }
}
