//! Reads the JUnit XML of tests that ran elsewhere, and sets them beside the promises that they name.
//!
//! A `testcase` speaks through its properties, which ken's pytest plugin writes. `docs/contracts.md` lists them.
//! The message of a failure is not taken over, since an assertion may quote any value that the cluster holds.

use ken_object::Secrets;
use ken_review::contract::{Contract, Evidence, Observation};
use ken_source::{Diagnostic, SourceFile, Span};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use crate::{Claim, Result, codes};

/// A test that names at least one promise.
#[derive(Clone, Debug, Default)]
pub struct TestResult {
    pub name: String,
    pub claims: Vec<Claim>,
    /// The path of its contract from the top of the git checkout, if it ran in one.
    pub contract: Option<String>,
    /// As `file:line`, from the folder of its contract. It may be empty.
    pub place: String,
    /// Whether the test passed, or `None` if it was skipped.
    pub passed: Option<bool>,
    pub observation: Observation,
}

impl TestResult {
    /// The file of the test, from the folder of its contract.
    pub fn file(&self) -> Option<&str> {
        self.place.rsplit_once(':').map(|(file, _)| file)
    }

    /// Adds this result to each promise that it names. Returns an error for each id that `contract` lacks.
    pub fn add_to(&self, contract: &mut Contract) -> Vec<Diagnostic> {
        let folder = contract.file.strip_suffix(crate::contract::FILE).unwrap_or_default();
        let evidence = Evidence {
            name: self.name.clone(),
            place: self.file().map(|_| format!("{folder}{}", self.place)).unwrap_or_default(),
            passed: self.passed,
            culprits: Vec::new(),
            observation: Some(self.observation.clone()),
        };
        let lists = [&mut contract.guarantees, &mut contract.invariants, &mut contract.not_validated_locally];
        let mut ids = Vec::new();
        for promise in lists.into_iter().flatten().filter(|promise| !promise.id.is_empty()) {
            if self.claims.iter().any(|claim| claim.id == promise.id) {
                promise.tests.push(evidence.clone());
            }
            ids.push(promise.id.clone());
        }
        let unknown = self.claims.iter().filter(|claim| !ids.contains(&claim.id));
        let errors = unknown.map(|claim| {
            let message = format!("{} names `{}`, which is not in {}", self.name, claim.id, contract.file);
            Diagnostic::error(codes::UNKNOWN_GUARANTEE, message)
                .at(claim.span, "")
                .without_excerpts()
                .suggest(&claim.id, &ids)
                .hint("add it there, or correct the id and run the test again")
        });
        errors.collect()
    }
}

/// The tests in `file` that name a promise.
pub fn read(file: &SourceFile) -> Result<Vec<TestResult>> {
    let offset = |position: u64| file.base() + position.min(file.text().len() as u64) as u32;
    let mut xml = quick_xml::Reader::from_str(file.text());
    xml.config_mut().expand_empty_elements = true;
    let mut reader = Reader { secrets: Secrets::of([]), suite_time: None, open: None, results: Vec::new() };
    let mut depth = 0_usize;
    let mut has_root = false;
    loop {
        let start = offset(xml.buffer_position());
        let event = xml.read_event().map_err(|error| {
            malformed(file, Span::point(offset(xml.error_position())), &error.to_string())
        })?;
        let span = Span::new(start, offset(xml.buffer_position()));
        match event {
            Event::Start(element) => {
                if depth == 0 && !["testsuites", "testsuite"].contains(&element.name().0) {
                    return Err(malformed(file, span, "it does not start with `testsuites`"));
                }
                has_root = true;
                depth += 1;
                reader.enter(&element, span).map_err(|error| malformed(file, span, &error.to_string()))?;
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                if element.name().0 == "testcase" {
                    reader.results.extend(reader.open.take().filter(|test| !test.claims.is_empty()));
                }
            }
            Event::Eof if !has_root => return Err(malformed(file, Span::NONE, "it has no `testsuites`")),
            // The part that is lost may hold a failure.
            Event::Eof if depth > 0 => return Err(malformed(file, span, "it is cut off")),
            Event::Eof => return Ok(reader.results),
            _ => {}
        }
    }
}

fn malformed(file: &SourceFile, span: Span, why: &str) -> Box<Diagnostic> {
    let fault = Diagnostic::error(codes::BAD_RESULTS, format!("{} is not JUnit XML: {why}", file.name()));
    fault.at(span, "").without_excerpts().hint("write it with `pytest --junitxml FILE`").into()
}

struct Reader {
    /// Knows no values, and masks what has the shape of a secret.
    secrets: Secrets,
    /// When the current `testsuite` started.
    suite_time: Option<String>,
    /// The current `testcase`.
    open: Option<TestResult>,
    results: Vec<TestResult>,
}

impl Reader {
    fn enter(&mut self, element: &BytesStart<'_>, span: Span) -> quick_xml::Result<()> {
        let attribute = |name: &str| -> quick_xml::Result<String> {
            let Some(found) = element.try_get_attribute(name)? else { return Ok(String::new()) };
            Ok(found.normalized_value(XmlVersion::Implicit1_0)?.into_owned())
        };
        match (element.name().0, &mut self.open) {
            ("testsuite", _) => {
                self.suite_time = Some(attribute("timestamp")?).filter(|time| !time.is_empty())
            }
            ("testcase", None) => {
                self.open = Some(TestResult {
                    name: self.secrets.scrub(&attribute("name")?),
                    passed: Some(true),
                    observation: Observation { time: self.suite_time.clone(), ..Observation::default() },
                    ..TestResult::default()
                });
            }
            ("failure" | "error", Some(test)) => test.passed = Some(false),
            ("skipped", Some(test)) if test.passed == Some(true) => test.passed = None,
            ("property", Some(test)) => {
                let value = attribute("value")?;
                match attribute("name")?.as_str() {
                    "ken.holds" => test.claims.push(Claim { id: value, span }),
                    "ken.contract" => test.contract = Some(value),
                    "ken.place" => test.place = value,
                    "ken.time" => test.observation.time = Some(value),
                    "ken.context" => test.observation.context = Some(value),
                    "ken.observed" => test.observation.said.push(self.secrets.scrub(&value)),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }
}
