//! The files of `--results`, and which contract each of their tests is for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use ken::Diagnostic;
use ken_host::{Host, Outcome};
use ken_review::contract::Contract;
use ken_test::results::{self, TestResult};
use ken_test::{codes, contract};

/// The results of tests that ran elsewhere, such as against a cluster.
#[derive(Default)]
pub struct Results {
    files: Vec<File>,
}

struct File {
    name: String,
    tests: Vec<TestResult>,
    /// Whether a contract has taken one of its tests. The targets of a report are judged on several threads.
    is_used: AtomicBool,
}

impl Results {
    /// Reads files of JUnit XML.
    pub fn read(paths: &[PathBuf], host: &Host) -> Outcome<Results> {
        let mut files = Vec::new();
        for source in host.read_all(paths)? {
            let tests = results::read(&source)?;
            files.push(File { name: source.name().to_owned(), tests, is_used: AtomicBool::new(false) });
        }
        Ok(Results { files })
    }

    /// An error for each file of which no contract has taken a test. Its failures would pass unseen.
    pub fn unused(&self) -> Vec<Diagnostic> {
        let unused = self.files.iter().filter(|file| !file.is_used.load(Ordering::Relaxed));
        let errors = unused.map(|file| {
            let (why, hint) = if file.tests.is_empty() {
                ("names a promise", "mark a test with `@pytest.mark.holds(\"ID\")`")
            } else {
                ("belongs to a contract of this run", "name the project in which the tests ran")
            };
            Diagnostic::error(codes::BAD_RESULTS, format!("no test in {} {why}", file.name)).hint(hint)
        });
        errors.collect()
    }

    /// Adds each test to its contract, and gives the errors of those that name an unknown id.
    pub(crate) fn add_to(&self, contracts: &mut BTreeMap<PathBuf, Contract>) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        for (home, contract) in contracts {
            for file in &self.files {
                for test in file.tests.iter().filter(|test| belongs_to(test, home)) {
                    file.is_used.store(true, Ordering::Relaxed);
                    faults.extend(test.add_to(contract));
                }
            }
        }
        faults
    }
}

/// Whether `test` is for the contract in the folder `home`. Two contracts may use the same id, and the tests may
/// have run in another checkout, so this goes by relative paths.
fn belongs_to(test: &TestResult, home: &Path) -> bool {
    let top = home.ancestors().find(|folder| folder.join(".git").exists());
    let is_elsewhere = top
        .zip(test.contract.as_ref())
        .is_some_and(|(top, path)| top.join(path) != home.join(contract::FILE));
    !is_elsewhere && test.file().is_none_or(|file| home.join(file).is_file())
}
