//! What a project promises, and how far its tests prove that. See `docs/contracts.md`.

use std::collections::BTreeMap;

use ken_source::Span;

/// The promises of one contract file, each with the tests that name it.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    /// The file that states the contract.
    pub file: String,
    pub guarantees: Vec<Promise>,
    pub invariants: Vec<Promise>,
    pub non_guarantees: Vec<String>,
    /// The promises that only tests which ran elsewhere can prove.
    pub not_validated_locally: Vec<Promise>,
}

/// One statement of a contract, with its tests.
#[derive(Clone, Debug)]
pub struct Promise {
    /// The id by which tests name the promise. It is empty for a promise that is only a sentence.
    pub id: String,
    pub statement: String,
    /// The status and the target. Only a guarantee has them.
    pub standing: Option<(Status, Target)>,
    pub span: Span,
    pub tests: Vec<Evidence>,
}

/// Where a guarantee stands today.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Met,
    Partial,
    Unmet,
}

/// What is to become of a guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Keep,
    Commit,
    Drop,
}

/// A test that names a promise.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub name: String,
    /// Where the test is, as `file:line`.
    pub place: String,
    /// Whether the test passed. None if it was not run.
    pub passed: Option<bool>,
    /// The first objects that fail the test, each with the test's message.
    pub culprits: Vec<String>,
    /// For a test that ran elsewhere, and whose result was read from a file.
    pub observation: Option<Observation>,
}

/// When and where a test ran, and what it saw there.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// When the test ran, in ISO 8601, as the results file spells it.
    pub time: Option<String>,
    /// The kubeconfig's context, if the test used a cluster.
    pub context: Option<String>,
    /// What the cluster said of each object that the test waited for.
    pub said: Vec<String>,
}

impl Observation {
    /// As in `on staging at 2026-03-01T10:00:00Z`.
    pub fn occasion(&self) -> String {
        let cluster = self.context.as_ref().map(|context| format!("on {context} ")).unwrap_or_default();
        format!("{cluster}at {}", self.time.as_deref().unwrap_or("an unknown time"))
    }
}

/// What the tests say of one promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Fail,
    Gap,
    Part,
    /// Only some of the tests were run, and they do not decide the promise.
    Skip,
    Pass,
}

impl Verdict {
    /// The verdict as it is printed, such as `PASS`.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "PASS",
            Verdict::Part => "PART",
            Verdict::Fail => "FAIL",
            Verdict::Gap => "GAP",
            Verdict::Skip => "SKIP",
        }
    }
}

impl Contract {
    /// The promises that have a verdict. One that is not validated locally has a verdict only if a test ran
    /// elsewhere.
    pub fn promises(&self) -> impl Iterator<Item = &Promise> {
        let observed = self.not_validated_locally.iter().filter(|promise| !promise.tests.is_empty());
        self.guarantees.iter().chain(&self.invariants).chain(observed)
    }

    /// The statements that are not validated locally, and for which no test ran elsewhere either.
    pub fn untested(&self) -> Vec<String> {
        let untested = self.not_validated_locally.iter().filter(|promise| promise.tests.is_empty());
        untested.map(|promise| promise.statement.clone()).collect()
    }

    /// How many promises have each verdict, the worst first.
    pub fn tally<'a>(contracts: impl IntoIterator<Item = &'a Contract>) -> BTreeMap<Verdict, usize> {
        let mut tally = BTreeMap::new();
        for promise in contracts.into_iter().flat_map(Contract::promises) {
            *tally.entry(promise.verdict()).or_default() += 1;
        }
        tally
    }
}

impl Promise {
    /// Whether the promise is declared to be met, but no test names it.
    pub fn is_unproven(&self) -> bool {
        matches!(self.standing, Some((Status::Met, _))) && self.tests.is_empty()
    }

    /// The promise's tests that ran and failed.
    pub fn failed_tests(&self) -> impl Iterator<Item = &Evidence> {
        self.tests.iter().filter(|test| test.passed == Some(false))
    }

    /// The verdict, from the promise's status and the results of its tests.
    pub fn verdict(&self) -> Verdict {
        match self.standing {
            _ if self.is_unproven() || self.failed_tests().next().is_some() => Verdict::Fail,
            Some((Status::Unmet, _) | (_, Target::Drop)) => Verdict::Gap,
            None if self.tests.is_empty() => Verdict::Gap,
            _ if self.tests.iter().any(|test| test.passed.is_none()) => Verdict::Skip,
            Some((Status::Partial, _)) => Verdict::Part,
            _ => Verdict::Pass,
        }
    }

    /// What keeps the promise from its target, in words.
    pub fn gap(&self) -> Option<&'static str> {
        Some(match self.standing {
            None if self.tests.is_empty() => "no test holds it",
            None | Some((Status::Met, Target::Keep | Target::Commit)) => return None,
            Some((Status::Met, Target::Drop)) => "coming deprecation: it is met today, and will be dropped",
            Some((Status::Partial, Target::Keep)) => "partly met, and will stay so",
            Some((Status::Partial, Target::Commit)) => "partly met, with a commitment to meet it in full",
            Some((Status::Partial, Target::Drop)) => {
                "coming deprecation: it is partly met today, and will be dropped"
            }
            Some((Status::Unmet, Target::Keep)) => "not met, and will stay so",
            Some((Status::Unmet, Target::Commit)) => "not met yet, with a commitment to meet it",
            Some((Status::Unmet, Target::Drop)) => "not met, and will be dropped",
        })
    }

    /// The tests that ran elsewhere.
    pub fn observations(&self) -> impl Iterator<Item = (&Evidence, &Observation)> {
        self.tests.iter().filter_map(|test| Some((test, test.observation.as_ref()?)))
    }

    /// Why the verdict is not PASS, as clauses in lower case.
    pub fn reasons(&self) -> Vec<String> {
        let failed = self.failed_tests().map(|test| format!("{} failed", test.name));
        let left_out = self.tests.iter().filter(|test| test.passed.is_none());
        let left_out = left_out.map(|test| format!("{} was not run", test.name));
        let unproven = self.is_unproven().then_some("it claims to be met, but no test holds it");
        failed.chain(unproven.into_iter().chain(self.gap()).map(str::to_owned)).chain(left_out).collect()
    }
}
