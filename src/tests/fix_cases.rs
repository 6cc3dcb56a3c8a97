//! Runs the cases in `testdata/fixes/*.md` and `docs/fixes.md`, which have the form of any case.
//!
//! A fence such as `diff templates/web.yaml` is a file before and after `--fix`. Every other file
//! must stay as it is. With `--unsafe-fixes` in the `sh` fence, `--fix` alone must not get that far.
//! A case that changes nothing marks the finding that is left.

use std::fs;

use libtest_mimic::Failed;

use super::Case;

impl Case {
    pub fn add_diff(&mut self, name: &str, lines: &[&str]) {
        let side = |other: char| -> Vec<&str> {
            let own = lines.iter().filter(|line| !line.starts_with(other));
            own.map(|line| line.get(1..).unwrap_or_default()).collect()
        };
        self.add_file(name, &side('+'));
        self.fixed.push((name.to_owned(), side('-').join("\n") + "\n"));
    }

    /// The files after `chartlint --fix` with these arguments, which is run twice.
    fn after_fix(&self, arguments: &[String]) -> Result<Vec<(String, String)>, Failed> {
        let folder = self.write()?;
        let run = || -> Result<Vec<(String, String)>, Failed> {
            let output = super::chartlint(&folder).args(arguments).arg("--fix").output()?;
            if !matches!(output.status.code(), Some(0 | 1)) {
                return Err(String::from_utf8_lossy(&output.stderr).into());
            }
            let read =
                |name: &String| Ok((name.clone(), fs::read_to_string(folder.path().join(name))?));
            self.files.iter().map(|(name, _)| read(name)).collect()
        };
        let first = run()?;
        if run()? == first { Ok(first) } else { Err("a second run changed more".into()) }
    }

    pub fn run_fix(&self) -> Result<(), Failed> {
        if self.fixed.is_empty() && self.expected.is_empty() {
            return Err("a case needs a `diff`, or a marker".into());
        } else if !self.expected.is_empty() {
            self.run()?;
        }
        let files = self.after_fix(&self.arguments)?;
        for ((name, text), (_, before)) in files.iter().zip(&self.files) {
            let wanted = self.fixed.iter().find(|it| it.0 == *name).map_or(before, |it| &it.1);
            if text != wanted {
                let diff = similar::TextDiff::from_lines(wanted, text);
                return Err(diff.unified_diff().header("wanted", name).to_string().into());
            }
        }
        let safe: Vec<_> =
            self.arguments.iter().filter(|it| *it != "--unsafe-fixes").cloned().collect();
        if !self.fixed.is_empty() && safe != self.arguments && self.after_fix(&safe)? == files {
            return Err("it needs no `--unsafe-fixes`".into());
        }
        Ok(())
    }
}
